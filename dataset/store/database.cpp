#include "dataset/store/database.h"

#include <QCoreApplication>
#include <QSqlError>
#include <QSqlRecord>
#include <QUuid>

namespace fvrt {
namespace {

[[noreturn]] void fail(const QSqlDatabase& connection, const QSqlError& error) {
    const QString message = QCoreApplication::translate("Database", "The database %1 failed: %2")
                                .arg(connection.databaseName(), error.text());
    constexpr int sqliteCorrupt = 11;
    constexpr int sqliteNotADatabase = 26;
    const int code = error.nativeErrorCode().toInt() & 0xFF;
    if (code == sqliteCorrupt || code == sqliteNotADatabase)
        throw DamagedDatabase(message);
    throw Error(message);
}

} // namespace

Database::Database(const QString& path)
    : m_name(QUuid::createUuid().toString()),
      m_connection(QSqlDatabase::addDatabase("QSQLITE", m_name)) {
    m_connection.setDatabaseName(path.isEmpty() ? ":memory:" : path);
    m_connection.setConnectOptions("QSQLITE_BUSY_TIMEOUT=30000");
    if (!m_connection.open())
        fail(m_connection, m_connection.lastError());
}

Database::~Database() {
    m_prepared.clear();
    m_connection = {};
    QSqlDatabase::removeDatabase(m_name);
}

QList<QVariantList> Database::run(const QString& sql, const QVariantList& values) {
    auto found = m_prepared.find(sql);
    if (found == m_prepared.end()) {
        QSqlQuery fresh(m_connection);
        fresh.setForwardOnly(true);
        if (!fresh.prepare(sql))
            fail(m_connection, fresh.lastError());
        found = m_prepared.emplace(sql, std::move(fresh)).first;
    }
    QSqlQuery& query = found->second;
    for (int i = 0; i < values.size(); ++i)
        query.bindValue(i, values[i]);
    if (!query.exec())
        fail(m_connection, query.lastError());

    QList<QVariantList> rows;
    const int columns = query.record().count();
    while (query.next()) {
        QVariantList& row = rows.emplace_back();
        for (int column = 0; column < columns; ++column)
            row.append(query.value(column));
    }
    if (query.lastError().isValid())
        fail(m_connection, query.lastError());
    query.finish();
    return rows;
}

QVariant Database::value(const QString& sql, const QVariantList& values) {
    return run(sql, values).value(0).value(0);
}

void Database::transaction(const std::function<void()>& work) {
    if (m_inTransaction)
        return work();
    run("BEGIN IMMEDIATE");
    m_inTransaction = true;
    try {
        work();
        run("COMMIT");
        m_inTransaction = false;
    } catch (...) {
        m_inTransaction = false;
        m_connection.rollback();
        throw;
    }
}

} // namespace fvrt
