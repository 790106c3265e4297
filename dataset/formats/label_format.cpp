#include "dataset/formats/label_format.h"

#include "dataset/formats/create_ml.h"
#include "dataset/formats/text_file.h"
#include "dataset/formats/voc.h"
#include "dataset/formats/yolo.h"

#include <QFileInfo>

namespace fvrt {
namespace {

struct Names {
    const char* key;
    const char* title;
    const char* suffix;
};

const Names& namesOf(Format format) {
    static constexpr std::array<Names, 3> names{{{"voc", "Pascal VOC", ".xml"},
                                                 {"yolo", "YOLO", ".txt"},
                                                 {"createml", "CreateML", ".json"}}};
    return names[static_cast<size_t>(format)];
}

std::optional<FileLabels> readCreateMl(const QString& path, const ImageInfo& image) {
    // labelme's files are larger, since they hold the picture.
    QFile file(path);
    if (file.open(QIODevice::ReadOnly) && file.peek(64).trimmed().startsWith('{'))
        return std::nullopt;
    const QString text = readText(path);
    try {
        if (text.trimmed().startsWith('{'))
            return std::nullopt;
        const JsonTree json = parseJsonTree(text);
        return CreateMl::isOne(json) ? CreateMl::read(json, image) : std::nullopt;
    } catch (const Error& error) {
        return FileLabels{.remarks = {messageOf(error)}, .damaged = true};
    }
}

JsonTree soundCreateMl(const QString& text) {
    try {
        return parseJsonTree(text);
    } catch (const Error&) {
        return {}; // a damaged file is set aside, and written anew
    }
}

} // namespace

QString formatKey(Format format) {
    return namesOf(format).key;
}

std::optional<Format> formatNamed(const QString& key) {
    const auto* found = std::ranges::find(formats, key, formatKey);
    return found == formats.end() ? std::nullopt : std::optional(*found);
}

QString formatTitle(Format format) {
    return namesOf(format).title;
}

QString formatSuffix(Format format) {
    return namesOf(format).suffix;
}

std::optional<Format> formatOfFile(const QString& path) {
    for (const Format format : formats)
        if (path.endsWith(QLatin1String(namesOf(format).suffix), Qt::CaseInsensitive))
            return format;
    return std::nullopt;
}

std::optional<FileLabels> readLabels(Format format, const QString& path, const ImageInfo& image,
                                     const QStringList& names) {
    if (format == Format::Yolo)
        return YoloFile(readText(path), names, image.size).labels();
    return format == Format::Voc ? Voc::read(readBytes(path), image) : readCreateMl(path, image);
}

QByteArray labelBytes(Format format, const QString& basePath, const ImageInfo& image,
                      const QStringList& names, const Draft& draft) {
    const bool exists = QFileInfo::exists(basePath);
    if (format == Format::Voc)
        return Voc::rewritten(exists ? readBytes(basePath) : QByteArray(), image, draft);
    const QString text = exists ? readText(basePath) : QString();
    if (format == Format::Yolo)
        return YoloFile(text, names, image.size).rewritten(draft.boxes, names, image.size);
    JsonTree json = soundCreateMl(text);
    return CreateMl::rewritten(CreateMl::isOne(json) ? std::move(json) : JsonTree::array(), image,
                               draft);
}

} // namespace fvrt
