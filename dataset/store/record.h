#pragma once

#include <QJsonObject>

#include <optional>
#include <vector>

namespace fvrt {

/// One immutable fact about a project: a line of JSON, named by its hash.
struct Record {
    QString id;
    QByteArray text;
    QJsonObject body;

    static Record make(const QString& type, const QString& subject, QJsonObject fields);
    /// Nothing if `line` is not a record, as when a copy was cut short.
    static std::optional<Record> parse(const QByteArray& line);

    QString type() const { return string("type"); }
    /// An image's path, or the name of whatever else the record is about.
    QString subject() const { return string("subject"); }
    /// Orders the records about one subject without trusting clocks.
    int sequence() const { return body["seq"].toInt(); }
    QString string(const char* key) const { return body[QLatin1String(key)].toString(); }
    QStringList strings(const char* key) const;
};
using Records = std::vector<Record>;

} // namespace fvrt
