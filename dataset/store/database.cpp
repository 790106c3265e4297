#include "dataset/store/database.h"

#include <QCoreApplication>
#include <QScopeGuard>
#include <sqlite3.h>

namespace fvrt {
namespace {

int bind(sqlite3_stmt* statement, int position, const QVariant& value) {
    if (!value.isValid())
        return sqlite3_bind_null(statement, position);
    if (value.typeId() != QMetaType::QString)
        return sqlite3_bind_int64(statement, position, value.toLongLong());
    const QByteArray text = value.toString().toUtf8();
    return sqlite3_bind_text64(statement, position, text.constData(), text.size(), SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

QVariant cell(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return {};
    if (type == SQLITE_INTEGER)
        return sqlite3_column_int64(statement, column);
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
    return QString::fromUtf8(text, sqlite3_column_bytes(statement, column));
}

} // namespace

Database::Database(const QString& path)
    : m_path(path.isEmpty() ? ":memory:" : path), m_connection(nullptr, sqlite3_close) {
    sqlite3* connection = nullptr;
    const int status = sqlite3_open(m_path.toUtf8().constData(), &connection);
    m_connection.reset(connection);
    check(status);
    sqlite3_busy_timeout(connection, 30000);
    // Otherwise a statement that might use a partial index is compiled again for each value.
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
}

void Database::check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return;
    const QString message = QCoreApplication::translate("Database", "The database %1 failed: %2")
                                .arg(m_path, QString::fromUtf8(sqlite3_errmsg(m_connection.get())));
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        throw DamagedDatabase(message);
    throw Error(message);
}

sqlite3_stmt* Database::prepared(const QString& sql) {
    auto& statement = m_prepared.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
    if (!statement) {
        sqlite3_stmt* fresh = nullptr;
        check(
            sqlite3_prepare_v2(m_connection.get(), sql.toUtf8().constData(), -1, &fresh, nullptr));
        statement.reset(fresh);
    }
    return statement.get();
}

QList<QVariantList> Database::run(const QString& sql, const QVariantList& values) {
    QList<QVariantList> rows;
    forEach(sql, values, [&](const QVariantList& row) { rows.append(row); });
    return rows;
}

void Database::forEach(const QString& sql, const QVariantList& values,
                       const std::function<void(const QVariantList&)>& take) {
    sqlite3_stmt* statement = prepared(sql);
    const auto reset = qScopeGuard([statement] { sqlite3_reset(statement); });
    for (int i = 0; i < values.size(); ++i)
        check(bind(statement, i + 1, values[i]));
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        QVariantList row;
        for (int column = 0; column < sqlite3_column_count(statement); ++column)
            row.append(cell(statement, column));
        take(row);
    }
    check(status);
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
        sqlite3_exec(m_connection.get(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
}

} // namespace fvrt
