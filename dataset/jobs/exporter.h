#pragma once

#include "dataset/jobs/progress.h"
#include "dataset/project/project.h"

namespace fvrt {

/// A project's finished images in another format. It is planned on the project's thread, and can
/// be written on any. Failures throw Error.
class Exporter {
    Q_DECLARE_TR_FUNCTIONS(Exporter)
public:
    struct Kind {
        QString key;
        QString title;
        QString suffix; ///< of the one file that holds all labels, if the format has that
    };
    static std::vector<Kind> kinds();

    /// A `path` with the format's suffix gets the labels alone. Any other is a new folder, which
    /// gets the images too. Subset::None is every subset.
    Exporter(Project& project, const QString& format, const QString& path, Subset subset);

    const QString& path() const { return m_path; }
    int imageCount() const { return static_cast<int>(m_items.size()); }
    /// Unlabelled, unfinished or unreadable.
    int leftOut() const { return m_leftOut; }
    /// What the format cannot carry, and what else the user should know.
    const QStringList& notes() const { return m_notes; }

    /// Returns false if it was cancelled. A folder appears whole or not at all.
    bool write(const Progress& progress) const;

private:
    struct Item {
        int id;
        QString source;
        QString name; ///< in the export
        ImageEntry image;
    };

    void nameFiles();
    void noteLosses();
    void note(const QString& text,
              const std::function<bool(const Item&, const LabelBox&)>& affects);
    QByteArray collection() const;
    void writeItem(const Item& item, const QString& folder) const;
    void writeYoloLists(const QString& folder) const;

    QString m_format;
    QString m_path;
    bool m_labelsOnly = false;
    QStringList m_classes;
    std::vector<Item> m_items;
    int m_leftOut = 0;
    QStringList m_notes;
};

} // namespace fvrt
