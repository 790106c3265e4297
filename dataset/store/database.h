#pragma once

#include "dataset/error.h"

#include <QSqlDatabase>
#include <QSqlQuery>

#include <functional>
#include <map>

namespace fvrt {

/// The file is not a sound SQLite database.
class DamagedDatabase : public Error {
    using Error::Error;
};

/// One SQLite connection, for the thread that opened it. Failures throw Error.
class Database {
public:
    /// An empty path opens a database in memory.
    explicit Database(const QString& path);
    ~Database();
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;

    /// Runs one statement with its `?` bound to `values`, and returns its rows.
    QList<QVariantList> run(const QString& sql, const QVariantList& values = {});
    /// The first column of the first row, or a null QVariant.
    QVariant value(const QString& sql, const QVariantList& values = {});

    /// Runs `work` holding the write lock, and rolls back if it throws. Calls may nest.
    void transaction(const std::function<void()>& work);

private:
    QString m_name;
    QSqlDatabase m_connection;
    std::map<QString, QSqlQuery> m_prepared;
    bool m_inTransaction = false;
};

} // namespace fvrt
