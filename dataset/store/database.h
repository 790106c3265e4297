#pragma once

#include "dataset/error.h"

#include <QVariant>

#include <functional>
#include <map>
#include <memory>

struct sqlite3;
struct sqlite3_stmt;

namespace fvrt {

/// The file is not a sound SQLite database.
class DamagedDatabase : public Error {
    using Error::Error;
};

/// One SQLite connection, for one thread at a time. Failures throw Error.
class Database {
public:
    /// An empty path opens a database in memory.
    explicit Database(const QString& path);

    /// Runs one statement with its `?` bound to `values`, and returns its rows.
    QList<QVariantList> run(const QString& sql, const QVariantList& values = {});
    /// The same, a row at a time.
    void forEach(const QString& sql, const QVariantList& values,
                 const std::function<void(const QVariantList&)>& take);
    /// The first column of the first row, or a null QVariant.
    QVariant value(const QString& sql, const QVariantList& values = {});

    /// Runs `work` holding the write lock, and rolls back if it throws. Calls may nest.
    void transaction(const std::function<void()>& work);

private:
    void check(int status) const;
    sqlite3_stmt* prepared(const QString& sql);

    QString m_path;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_connection;
    std::map<QString, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> m_prepared;
    bool m_inTransaction = false;
};

} // namespace fvrt
