#pragma once

#include "dataset/store/database.h"
#include "dataset/store/record.h"

#include <QCoreApplication>
#include <QSet>

#include <memory>

namespace fvrt {

enum class Access {
    ReadOnly, ///< changes neither the project nor its database
    ReadWrite
};

/// A project's records: in SQLite in the user's data folder, and as text under `.fvrt/records/`,
/// from which any copy rebuilds its own database. Until somebody changes something, both exist
/// only in memory. For one thread at a time; other processes may use the same project.
class RecordStore {
    Q_DECLARE_TR_FUNCTIONS(RecordStore)
public:
    RecordStore(QString root, Access access);

    /// Empty until the project's first change.
    QString databasePath() const { return m_databasePath; }
    const std::vector<Problem>& problems() const { return m_problems; }

    /// In their order of sequence. No type means all types.
    Records about(const QString& subject, const QString& type = {}) const;
    Records ofType(const QString& type) const;
    bool hasAny(const QString& type) const;
    /// The "image" records whose `field`, "path" or "print", has that value.
    Records imageRecords(const QString& field, const QString& value) const;
    /// Above that of every record about the subject.
    int nextSequence(const QString& subject) const;

    /// Stores something that a person did, after all that is known about its subject, durably.
    Record append(const QString& type, const QString& subject, QJsonObject fields);
    /// Stores something read from the user's files. It travels with the next append().
    void observe(const Record& record);

    /// Makes the appends in `work` one durable step, or none.
    void change(const std::function<void()>& work);
    /// Groups many observations, for speed.
    void batch(const std::function<void()>& work) { m_database->transaction(work); }

    /// Takes in what other copies and processes have written since the last call, and returns the
    /// subjects of those records by their type.
    QHash<QString, QSet<QString>> news();

    /// The revision that this copy last saw in an image's label file, or empty.
    QString revisionInFile(const QString& image) const;
    void setRevisionInFile(const QString& image, const QString& revision);

private:
    QString readIdentity() const;
    QString databaseFor(const QString& identity) const;
    std::unique_ptr<Database> open(const QString& path);
    void takeLocalState(Database& other);
    void persist();
    void insert(const Record& record, const QVariant& journal);
    void readJournals();
    void writeJournal();
    QString journalFolder() const { return m_root + "/.fvrt/records"; }
    Records select(const QString& condition, const QVariantList& values) const;

    QString m_root;
    Access m_access;
    QString m_databasePath;
    std::unique_ptr<Database> m_database;
    bool m_changing = false;
    qint64 m_lastSeenRow = 0;
    QSet<QString> m_own; ///< the ids of later rows that are no news
    std::vector<Problem> m_problems;
};

} // namespace fvrt
