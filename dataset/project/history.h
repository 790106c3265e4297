#pragma once

#include "dataset/labels.h"
#include "dataset/store/record.h"

#include <QDateTime>
#include <QHash>

namespace fvrt {

/// A state of one image's boxes, stored as the change from its first parent.
struct Revision {
    enum class Source {
        Edit,        ///< made in the workbench
        File,        ///< read from the label file
        DamagedFile, ///< the sound rows of a label file that has unreadable ones
        RemovedFile  ///< the label file was deleted
    };

    QString id = {};
    QStringList parents = {};
    Source source = Source::Edit;
    QSize size; ///< of the image
    BoxChange change;
    QString author = {};
    QDateTime time = {};
    /// An earlier revision whose marks and verdicts hold for this one too, as after a class was
    /// renamed.
    QString continues = {};
    QString batch = {}; ///< the change to the classes that made it, if one did
    int depth = 0;      ///< the length of its longest line of ancestors

    QJsonObject fields() const;
};

/// All revisions of one image. One whose ancestors have not all arrived yet is left out.
class History {
public:
    explicit History(const Records& records);

    /// The revisions that nothing has followed. More than one is a conflict, in which every copy
    /// of the project puts the same one first.
    const std::vector<Revision>& heads() const { return m_heads; }
    const Revision* head() const { return m_heads.empty() ? nullptr : &m_heads.front(); }

    /// From the first revision to `id`, by first parents. Empty if `id` is unknown.
    std::vector<const Revision*> lineage(const QString& id) const;
    /// The head, the revision that it continues, and so on.
    std::vector<const Revision*> headAndEquals() const;
    LabelBoxes boxesAt(const QString& id) const;
    /// The latest revision in `id`'s lineage that a file would spell like `boxes`, or null.
    const Revision* findState(const QString& id, const LabelBoxes& boxes, QSize size,
                              StatedFlags flags = {}) const;
    /// Oldest first, those of every side of a conflict too.
    std::vector<const Revision*> all() const;

private:
    void findHeads();

    QHash<QString, Revision> m_revisions;
    std::vector<Revision> m_heads;
};

QJsonArray toJson(const Box& box);
Box boxFromJson(const QJsonValue& value);

} // namespace fvrt
