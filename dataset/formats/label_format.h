#pragma once

#include "dataset/formats/file_labels.h"

#include <array>

// The formats that have a file for each image, and are edited in place.
namespace fvrt {

enum class Format { Voc, Yolo, CreateMl };
/// In LabelImg's order, which decides when an image has files of several.
inline constexpr std::array formats{Format::Voc, Format::Yolo, Format::CreateMl};

/// "voc", "yolo" or "createml".
QString formatKey(Format format);
std::optional<Format> formatNamed(const QString& key);
QString formatTitle(Format format);
/// With its dot.
QString formatSuffix(Format format);
/// By a file's suffix, in any case.
std::optional<Format> formatOfFile(const QString& path);

/// Nothing if the file is not of that format, or says nothing about the image. `names` number
/// YOLO's classes. Throws Error if the file cannot be opened.
std::optional<FileLabels> readLabels(Format format, const QString& path, const ImageInfo& image,
                                     const QStringList& names);

/// The file at `basePath`, if there is one, with only those changes that `draft` asks for.
QByteArray labelBytes(Format format, const QString& basePath, const ImageInfo& image,
                      const QStringList& names, const Draft& draft);

} // namespace fvrt
