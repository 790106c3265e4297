#include "dataset/store/record_store.h"

#include "dataset/core/files.h"
#include "dataset/formats/text_file.h"

#include <QCryptographicHash>
#include <QDateTime>
#include <QDir>
#include <QJsonDocument>
#include <QScopedValueRollback>
#include <QStandardPaths>
#include <QUuid>

namespace fvrt {
namespace {

constexpr int projectFormat = 1;
constexpr int schemaVersion = 1;
constexpr qint64 longestRecord = 64 << 20;

// The views are for people who query the database themselves.
constexpr const char* schema = R"(
    CREATE TABLE records (id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, subject TEXT NOT NULL,
                          seq INTEGER NOT NULL, body TEXT NOT NULL, journal TEXT);
    CREATE INDEX records_by_subject ON records (subject);
    CREATE INDEX records_by_type ON records (type);
    CREATE INDEX records_by_journal ON records (journal);
    CREATE TABLE journals (name TEXT PRIMARY KEY, stamp TEXT NOT NULL);
    CREATE TABLE label_files (image TEXT PRIMARY KEY, revision TEXT);
    CREATE TABLE writer AS SELECT lower(hex(randomblob(8))) || '.jsonl' AS journal;
    CREATE VIEW revisions AS
        SELECT id, subject AS image, body ->> 'parents' AS parents, body ->> 'source' AS source,
               body ->> 'author' AS author, body ->> 'time' AS time
        FROM records WHERE type = 'revision';
    CREATE VIEW box_changes AS
        SELECT records.id AS revision, subject AS image, value ->> 'id' AS box,
               value ->> 'class' AS class, value ->> 'xyxy' AS xyxy,
               ifnull(value ->> 'occluded', 0) AS occluded
        FROM records, json_each(body, '$.put') WHERE records.type = 'revision';
    CREATE VIEW verdicts AS
        SELECT subject AS image, seq, body ->> 'round' AS round, body ->> 'revision' AS revision,
               body ->> 'verdict' AS verdict, body ->> 'person' AS person,
               body ->> 'comment' AS comment, body ->> 'time' AS time
        FROM records WHERE type = 'verdict')";

std::unique_ptr<Database> openWithSchema(const QString& path) {
    auto database = std::make_unique<Database>(path);
    if (database->value("PRAGMA user_version").toInt() > schemaVersion)
        throw Error(RecordStore::tr("%1 was written by a newer FVRT Workbench.").arg(path));
    database->run("PRAGMA journal_mode = WAL");
    database->run("PRAGMA synchronous = FULL");
    database->transaction([&] {
        if (database->value("PRAGMA user_version").toInt() == 0) {
            for (const QString& statement : QString(schema).split(';'))
                database->run(statement);
            database->run(QString("PRAGMA user_version = %1").arg(schemaVersion));
        }
        for (const char* field : {"path", "print"})
            database->run(QString("CREATE INDEX IF NOT EXISTS images_by_%1 ON records (body ->> "
                                  "'%1') WHERE type = 'image'")
                              .arg(field));
    });
    return database;
}

QString stampOf(const QString& path) {
    const QFileInfo file(path);
    return QString("%1 %2").arg(file.size()).arg(file.lastModified().toMSecsSinceEpoch());
}

} // namespace

RecordStore::RecordStore(QString root, Access access) : m_root(std::move(root)), m_access(access) {
    const QString path = databaseFor(readIdentity());
    try {
        open(access == Access::ReadWrite ? path : QString());
        if (access == Access::ReadOnly && QFileInfo::exists(path))
            takeLocalState(*openWithSchema(path));
    } catch (const DamagedDatabase&) {
        if (access == Access::ReadWrite) {
            m_database.reset();
            for (const char* suffix : {"", "-wal", "-shm"})
                QFile::remove(path + suffix);
            open(path);
            m_problems.push_back(
                {".fvrt", tr("the database was damaged and has been rebuilt from the "
                             "project's records")});
        }
    }
    m_lastSeenRow = m_database->value("SELECT max(rowid) FROM records").toLongLong();
}

QString RecordStore::readIdentity() const {
    const QString path = m_root + "/.fvrt/project.json";
    if (!QFileInfo::exists(path))
        return {};
    const QJsonObject project = QJsonDocument::fromJson(readText(path).toUtf8()).object();
    if (project["format"].toInt() > projectFormat)
        throw Error(tr("%1 was saved by a newer FVRT Workbench. Update to open it.").arg(m_root));
    return project["id"].toString();
}

/// The database is named by place and identity: a copy gets its own, and so does a new project
/// in an old one's place.
QString RecordStore::databaseFor(const QString& identity) const {
    if (identity.isEmpty())
        return {};
    const QByteArray key =
        QCryptographicHash::hash((m_root + '\n' + identity).toUtf8(), QCryptographicHash::Sha256);
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) +
           "/fvrt/projects/" + key.left(12).toHex() + ".sqlite";
}

/// Switches to the database at `path`, and returns the one before.
std::unique_ptr<Database> RecordStore::open(const QString& path) {
    if (!path.isEmpty())
        QFileInfo(path).dir().mkpath(".");
    std::unique_ptr<Database> before = std::exchange(m_database, openWithSchema(path));
    m_databasePath = path;
    readJournals();
    return before;
}

/// Copies what `other` knows and the journals do not.
void RecordStore::takeLocalState(Database& other) {
    batch([&] {
        other.forEach("SELECT id, type, subject, seq, body FROM records WHERE journal IS NULL", {},
                      [&](const QVariantList& row) {
                          m_database->run(
                              "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, NULL)", row);
                          m_own.insert(row[0].toString());
                      });
        for (const QVariantList& row : other.run("SELECT image, revision FROM label_files"))
            m_database->run("INSERT OR IGNORE INTO label_files VALUES (?, ?)", row);
    });
}

void RecordStore::persist() {
    if (m_access == Access::ReadOnly)
        throw Error(tr("The project was opened for reading only."));
    if (!m_databasePath.isEmpty())
        return;
    if (readIdentity().isEmpty()) {
        const QJsonObject project{{"format", projectFormat},
                                  {"id", QUuid::createUuid().toString(QUuid::Id128)}};
        writeFile(m_root + "/.fvrt/project.json", QJsonDocument(project).toJson());
    }
    takeLocalState(*open(databaseFor(readIdentity())));
    m_lastSeenRow = 0;
}

Records RecordStore::select(const QString& condition, const QVariantList& values) const {
    Records records;
    for (const QVariantList& row : m_database->run(
             "SELECT id, body FROM records WHERE " + condition + " ORDER BY seq, id", values)) {
        const QByteArray text = row[1].toString().toUtf8();
        records.push_back({row[0].toString(), text, QJsonDocument::fromJson(text).object()});
    }
    return records;
}

Records RecordStore::about(const QString& subject, const QString& type) const {
    return type.isEmpty() ? select("subject = ?", {subject})
                          : select("subject = ? AND +type = ?", {subject, type});
}

Records RecordStore::ofType(const QString& type) const {
    return select("type = ?", {type});
}

bool RecordStore::hasAny(const QString& type) const {
    return m_database->value("SELECT 1 FROM records WHERE type = ? LIMIT 1", {type}).toBool();
}

Records RecordStore::imageRecords(const QString& field, const QString& value) const {
    return select(QString("rowid IN (SELECT rowid FROM records INDEXED BY images_by_%1 WHERE type "
                          "= 'image' AND body ->> '%1' = ?)")
                      .arg(field),
                  {value});
}

int RecordStore::nextSequence(const QString& subject) const {
    return m_database->value("SELECT max(seq) FROM records WHERE subject = ?", {subject}).toInt() +
           1;
}

void RecordStore::insert(const Record& record, const QVariant& journal) {
    m_database->run("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) "
                    "DO UPDATE SET journal = ifnull(journal, excluded.journal)",
                    {record.id, record.type(), record.subject(), record.sequence(),
                     QString::fromUtf8(record.text), journal});
}

void RecordStore::observe(const Record& record) {
    insert(record, {});
    m_own.insert(record.id);
}

Record RecordStore::append(const QString& type, const QString& subject, QJsonObject fields) {
    Record record;
    change([&] {
        fields["seq"] = nextSequence(subject);
        fields["time"] = QDateTime::currentDateTimeUtc().toString(Qt::ISODateWithMs);
        record = Record::make(type, subject, fields);
        observe(record);
    });
    return record;
}

void RecordStore::change(const std::function<void()>& work) {
    if (m_changing)
        return work();
    persist();
    const QScopedValueRollback changing(m_changing, true);
    // The write lock also makes this process the journal's only writer. If the journal cannot be
    // written, the change is refused whole; if the commit is lost, the journal restores it.
    batch([&] {
        readJournals();
        work();
        writeJournal();
    });
}

void RecordStore::writeJournal() {
    QByteArray lines;
    m_database->forEach(
        "SELECT body FROM records WHERE journal IS NULL ORDER BY rowid", {},
        [&](const QVariantList& row) { lines += row[0].toString().toUtf8() + '\n'; });
    if (lines.isEmpty())
        return;
    const QString name = m_database->value("SELECT journal FROM writer").toString();
    const QString path = journalFolder() + '/' + name;
    QDir(m_root).mkpath(".fvrt/records");
    appendLines(toPath(path), {lines.constData(), static_cast<size_t>(lines.size())});
    m_database->run("UPDATE records SET journal = ? WHERE journal IS NULL", {name});
    m_database->run("REPLACE INTO journals VALUES (?, ?)", {name, stampOf(path)});
}

/// A journal that has changed is read whole. Records that it has lost, as when a backup was
/// restored, are written again with the next change.
void RecordStore::readJournals() {
    QMap<QString, QString> known;
    for (const QString& name : QDir(journalFolder()).entryList({"*.jsonl"}, QDir::Files))
        known.insert(name, {});
    for (const QVariantList& row : m_database->run("SELECT name, stamp FROM journals"))
        known.insert(row[0].toString(), row[1].toString());

    for (auto entry = known.cbegin(); entry != known.cend(); ++entry) {
        QFile file(journalFolder() + '/' + entry.key());
        const QString stamp = stampOf(file.fileName());
        if (stamp == entry.value())
            continue;
        if (file.exists() && !file.open(QIODevice::ReadOnly))
            throw Error(tr("%1 cannot be read: %2").arg(file.fileName(), file.errorString()));
        batch([&] {
            m_database->run("UPDATE records SET journal = NULL WHERE journal = ?", {entry.key()});
            for (QByteArray line; file.isOpen() && !file.atEnd();) {
                line += file.readLine(1 << 16);
                if (!line.endsWith('\n') && !file.atEnd() && line.size() < longestRecord)
                    continue;
                if (const std::optional<Record> record = Record::parse(std::exchange(line, {})))
                    insert(*record, entry.key());
            }
            m_database->run("REPLACE INTO journals VALUES (?, ?)", {entry.key(), stamp});
        });
    }
}

QHash<QString, QSet<QString>> RecordStore::news() {
    if (m_access == Access::ReadWrite && m_databasePath.isEmpty() && !readIdentity().isEmpty())
        persist();
    readJournals();
    QHash<QString, QSet<QString>> subjects;
    for (const QVariantList& row : m_database->run(
             "SELECT rowid, id, type, subject FROM records WHERE rowid > ? ORDER BY rowid",
             {m_lastSeenRow})) {
        m_lastSeenRow = row[0].toLongLong();
        if (!m_own.contains(row[1].toString()))
            subjects[row[2].toString()].insert(row[3].toString());
    }
    m_own.clear();
    return subjects;
}

QString RecordStore::revisionInFile(const QString& image) const {
    return m_database->value("SELECT revision FROM label_files WHERE image = ?", {image})
        .toString();
}

void RecordStore::setRevisionInFile(const QString& image, const QString& revision) {
    m_database->run("REPLACE INTO label_files VALUES (?, ?)", {image, revision});
}

} // namespace fvrt
