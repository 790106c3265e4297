#pragma once

#include "dataset/formats/file_labels.h"

namespace fvrt {

/// LabelImg's YOLO text: a row of class id, centre x, centre y, width and height for each box,
/// the last four as fractions of the image's sides.
class YoloFile {
    Q_DECLARE_TR_FUNCTIONS(YoloFile)
public:
    YoloFile() = default;
    /// Reads every row that has one sensible meaning. An id that `names` lacks becomes a label
    /// that is its number.
    YoloFile(const QString& text, const QStringList& names, QSize imageSize);

    const FileLabels& labels() const { return m_labels; }

    /// The file for `boxes`. A box that this file already holds keeps its numbers.
    /// Each label is in `names` or is a number.
    QByteArray rewritten(const LabelBoxes& boxes, const QStringList& names, QSize imageSize) const;

private:
    void readRow(const QString& row, int line, const QStringList& names, QSize imageSize);
    void remark(const QString& what, int line);
    void reject(const QString& why, int line);

    FileLabels m_labels;
    QStringList m_rows; ///< each box's numbers as they were written, without its class
};

} // namespace fvrt
