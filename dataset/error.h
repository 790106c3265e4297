#pragma once

#include <QFile>
#include <QString>

#include <filesystem>
#include <stdexcept>

namespace fvrt {

/// A failure whose message is written for the user.
class Error : public std::runtime_error {
public:
    explicit Error(const QString& message) : std::runtime_error(message.toStdString()) {}
};

inline QString messageOf(const std::exception& error) {
    return QString::fromUtf8(error.what());
}

/// Something odd about one of the user's files.
struct Problem {
    QString file; ///< relative to the project
    QString message;

    bool operator==(const Problem&) const = default;
};

inline std::filesystem::path toPath(const QString& path) {
    return QFile::encodeName(path).toStdString();
}

inline QString fromPath(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

} // namespace fvrt
