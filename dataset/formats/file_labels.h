#pragma once

#include "dataset/images/image_reader.h"
#include "dataset/labels.h"

#include <QHash>
#include <QSet>

#include <optional>

namespace fvrt {

constexpr int mostBoxes = 20000;

/// What a file says about one image.
struct FileLabels {
    LabelBoxes boxes = {};
    QStringList remarks = {}; ///< what was odd, once for each kind
    bool damaged = false;     ///< some of it could not be read
    StatedFlags stated = {};
    std::optional<bool> verified = {}; ///< in the formats that have it
    QSize size = {};                   ///< of the image, if the file states one
    QSet<int> unnamedIds = {};
    bool shared = false; ///< the file speaks of other images too

    /// `place` is a line or an object's number, if there is one.
    void remark(const QString& what, const QString& place = {});
    void reject(const QString& why, const QString& place = {});
    /// Takes a box as written, and its `position` among the file's records as its id. Rejects it
    /// if it lacks a class or a number.
    void add(int position, const QString& label, const Box& box, bool occluded, bool difficult);
    /// Puts the corners in order and the boxes upright and inside the image.
    void fitTo(const ImageInfo& image);

    Q_DECLARE_TR_FUNCTIONS(FileLabels)
};

/// The text of boxes' records in a file, by the boxes' ids.
using Fragments = QHash<QString, QString>;

/// What a file is to say.
struct Draft {
    LabelBoxes boxes;
    bool verified = false;
    /// The boxes that the file holds now, with their ids, so that each keeps its unknown fields.
    LabelBoxes earlier = {};
    /// Collects those records, so that a deleted box has its own when it is brought back.
    Fragments* fragments = nullptr;
    QString imagePath = {}; ///< where the image will be, if not where it is

    /// The id of each box in `read`, by its position in the file.
    QHash<int, QString> idsOf(const FileLabels& read) const;
};

/// NaN if `text` is no number. A decimal comma is taken for a point.
double numberIn(const QString& text);
/// "1", "true" and "yes", in any case.
bool flagIn(const QString& text);

} // namespace fvrt
