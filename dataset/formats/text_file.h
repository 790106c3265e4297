#pragma once

#include <QStringList>

// Users' small text files. Failures throw Error with the cause.
namespace fvrt {

constexpr int largestTextMegabytes = 16;

QByteArray readBytes(const QString& path, int mostMegabytes = largestTextMegabytes);
/// UTF-8, or what a byte order mark declares, with line ends as LF.
QString readText(const QString& path, int mostMegabytes = largestTextMegabytes);
/// Replaces the file atomically, creating its folder if need be.
void writeFile(const QString& path, const QByteArray& bytes);

} // namespace fvrt
