#include "dataset/store/record.h"

#include <QCryptographicHash>
#include <QJsonDocument>

namespace fvrt {
namespace {

QString idOf(const QByteArray& text) {
    return QString::fromLatin1(
        QCryptographicHash::hash(text, QCryptographicHash::Sha256).left(12).toHex());
}

} // namespace

Record Record::make(const QString& type, const QString& subject, QJsonObject fields) {
    fields["type"] = type;
    fields["subject"] = subject;
    const QByteArray text = QJsonDocument(fields).toJson(QJsonDocument::Compact);
    return {idOf(text), text, fields};
}

std::optional<Record> Record::parse(const QByteArray& line) {
    const QByteArray text = line.trimmed(); // git may have changed the line ends
    Record record{idOf(text), text, QJsonDocument::fromJson(text).object()};
    if (record.type().isEmpty() || record.subject().isEmpty())
        return std::nullopt;
    return record;
}

QStringList Record::strings(const char* key) const {
    return body[QLatin1String(key)].toVariant().toStringList();
}

} // namespace fvrt
