#pragma once

#include "dataset/store/record_store.h"

#include <QDir>

namespace fvrt {

/// Knows images by their content, so that one that is renamed or moved keeps its records. Those
/// stay under the path that it had first: its subject.
class Identities {
public:
    Identities(const QString& root, const QStringList& images, RecordStore& store);

    struct Found {
        QString subject;
        bool moved = false;     ///< it was last seen somewhere else
        bool repainted = false; ///< its pixels have changed since
    };
    Found identify(const QString& image);
    /// To be called before something is recorded about an image that its files could not tell
    /// again.
    void remember(const QString& image, const QString& subject);

private:
    QString printOf(const QString& image) const;
    QString endOf(const QString& image) const;
    /// Those of `records` that are the latest word on their subjects.
    Records current(const Records& records) const;
    QString imageWith(const QString& print);
    void note(const QString& subject, const QString& image, const QString& print);

    QDir m_root;
    const QStringList& m_images;
    RecordStore& m_store;
    QMultiHash<qint64, QString> m_bySize; ///< filled when it is first needed
    QSet<QString> m_movedUnseen;
};

} // namespace fvrt
