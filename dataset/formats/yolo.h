#pragma once

#include "dataset/labels.h"

#include <QCoreApplication>
#include <QSet>

namespace fvrt {

/// LabelImg's YOLO text: a row of class id, centre x, centre y, width and height for each box,
/// the last four as fractions of the image's sides.
class YoloFile {
    Q_DECLARE_TR_FUNCTIONS(YoloFile)
public:
    static constexpr int mostRows = 20000;

    YoloFile() = default;
    /// Reads every row that has one sensible meaning. An id that `names` lacks becomes a label
    /// that is its number.
    YoloFile(const QString& text, const QStringList& names, QSize imageSize);

    const LabelBoxes& boxes() const { return m_boxes; }
    const QSet<int>& unnamedIds() const { return m_unnamedIds; }
    /// What was odd, once for each kind.
    const QStringList& remarks() const { return m_remarks; }
    /// Whether some row could not be read.
    bool damaged() const { return m_damaged; }

    /// The file for `boxes`. A box that this file already holds keeps its numbers.
    /// Each label is in `names` or is a number.
    QByteArray rewritten(const LabelBoxes& boxes, const QStringList& names, QSize imageSize) const;

private:
    void readRow(const QString& row, int line, const QStringList& names, QSize imageSize);
    void remark(const QString& what, int line);
    void reject(const QString& why, int line);

    LabelBoxes m_boxes;
    QStringList m_rows; ///< each box's row, with the numbers as they were written
    QSet<int> m_unnamedIds;
    QSet<QString> m_remarked;
    QStringList m_remarks;
    bool m_damaged = false;
};

} // namespace fvrt
