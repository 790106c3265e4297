#include "dataset/project/label_finder.h"

#include "dataset/formats/text_file.h"
#include "dataset/formats/voc.h"

namespace fvrt {

LabelFinder::LabelFinder(const QString& root, const LabelPlaces& places,
                         const Collections& collections, ClassLists& classes,
                         const RecordStore& store)
    : m_root(root), m_places(places), m_collections(collections), m_classes(classes),
      m_store(store) {}

void LabelFinder::lock(LabelSource& source, const QString& path, const QString& why) const {
    source.problems.push_back({m_root.relativeFilePath(path), why});
    source.lock = source.problems.back().file + ": " + why;
}

Problem LabelFinder::sharedFile(const QString& path) const {
    return {m_root.relativeFilePath(path),
            tr("it is named after one image, so its entries for others are not read; give it a "
               "name that no image has")};
}

/// Of images with one stem, the label file is that of the one it names, or that has a history.
QString LabelFinder::ownerOf(const QString& image) const {
    const QStringList sharing = m_places.sharing(image);
    if (sharing.isEmpty())
        return image;
    QFile first(m_places.existing(image).value(0));
    const QString named =
        formatOfFile(first.fileName()) == Format::Voc && first.open(QIODevice::ReadOnly)
            ? Voc::imageName(first.read(1 << 16))
            : QString();
    return std::ranges::max(sharing, {}, [&](const QString& one) {
        const Records revisions = m_store.about(one, "revision");
        const auto isEdit = [](const Record& record) { return record.string("source") == "edit"; };
        return std::tuple(nameOf(one) == named, std::ranges::any_of(revisions, isEdit),
                          !revisions.empty(), !one.endsWith(".heic", Qt::CaseInsensitive));
    });
}

std::optional<LabelSource> LabelFinder::readOwn(const QString& path, const ImageInfo& info) {
    LabelSource source{path, formatOfFile(path).value_or(Format::Yolo), path};
    const QStringList names =
        source.format == Format::Yolo ? m_classes.listFor(folderOf(path)).names : QStringList();
    try {
        std::optional<FileLabels> labels = readLabels(source.format, path, info, names);
        if (!labels)
            return std::nullopt;
        source.labels = std::move(*labels);
        m_classes.reserve(source.labels.unnamedIds);
    } catch (const Error& error) {
        lock(source, path, messageOf(error));
    }
    return source;
}

void LabelFinder::readOriginal(const QString& image, const ImageInfo& info,
                               const QStringList& files, LabelSource& source) const {
    if (const Collections::Entry* entry = m_collections.find(image)) {
        source.origin = m_root.filePath(entry->file);
        source.labels = entry->labels;
    }
    for (const QString& file : files) {
        try {
            const Collection collection = Collection::read(file).value_or(Collection());
            if (collection.images.size() > 1)
                source.problems.push_back(sharedFile(file));
            for (const Collection::Image& entry : collection.images) {
                if (collection.images.size() > 1 && nameOf(entry.name) != nameOf(image))
                    continue;
                source.origin = file;
                source.labels = entry.labels;
            }
        } catch (const Error& error) {
            source.origin = file;
            source.labels = {.remarks = {messageOf(error)}, .damaged = true};
        }
    }
    source.labels.fitTo(info);
}

QString LabelFinder::placeFor(const QString& image, const ImageInfo& info, Format format) {
    for (const QString& file : m_places.existing(image))
        if (formatOfFile(file) == format && readOwn(file, info))
            return file;
    const QString home = m_places.home(image, format);
    QFile file(home);
    const bool takesAnEntry = format == Format::CreateMl && file.open(QIODevice::ReadOnly) &&
                              file.read(64).trimmed().startsWith('[');
    return file.exists() && !takesAnEntry ? QString() : home;
}

LabelSource LabelFinder::find(const QString& image, const ImageInfo& info,
                              const std::function<bool(const LabelSource&)>& preferred) {
    const QString owner = ownerOf(image);
    std::vector<LabelSource> own;
    QStringList foreign;
    for (const QString& file : owner == image ? m_places.existing(image) : QStringList()) {
        if (std::optional<LabelSource> source = readOwn(file, info))
            own.push_back(std::move(*source));
        else
            foreign.append(file);
    }
    if (own.size() > 1)
        std::stable_partition(own.begin(), own.end(), preferred);

    LabelSource source;
    if (own.empty()) {
        source.path =
            foreign.isEmpty() ? m_places.home(image, m_format) : placeFor(image, info, m_format);
        source.format = source.path.isEmpty() ? Format::Yolo : m_format;
        if (source.path.isEmpty())
            source.path = m_places.home(image, Format::Yolo);
        readOriginal(image, info, foreign, source);
    } else {
        source = std::move(own.front());
    }
    const QString origin = m_root.relativeFilePath(source.origin);
    for (const QString& remark : std::as_const(source.labels.remarks))
        source.problems.push_back({origin, own.empty() ? nameOf(image) + ": " + remark : remark});
    if (source.labels.shared)
        source.problems.push_back(sharedFile(source.origin));
    for (size_t i = 1; i < own.size(); ++i) {
        source.passedOver.append(own[i].path);
        source.problems.push_back({m_root.relativeFilePath(own[i].path),
                                   tr("not used, since the image also has %1").arg(origin)});
    }
    if (info.orientation != Orientation() && info.encoding == "png" && !source.labels.boxes.empty())
        source.problems.push_back({image, tr("it is turned by its orientation tag, which LabelImg "
                                             "ignores in a PNG; check that the boxes fit")});

    if (owner != image)
        lock(source, m_root.filePath(image),
             tr("shares its label file's name with %1; rename one of them").arg(owner));
    else if (const QString file = source.exists() ? QString() : m_places.contested(image);
             !file.isEmpty())
        lock(source, file,
             tr("several images have this name; move it to a subfolder named as its image's"));
    else if (ClassFile::fileNames().contains(nameOf(source.path)))
        lock(source, m_root.filePath(image),
             tr("its label file would be the class list; rename the image"));
    else if (const ClassList list = source.format == Format::Yolo
                                        ? m_classes.listFor(folderOf(source.path))
                                        : ClassList();
             !list.fault.isEmpty())
        source.lock = m_root.relativeFilePath(list.path) + ": " + list.fault;
    return source;
}

void LabelFinder::reserveUnnamedIds(const QStringList& images) {
    for (const QString& image : images)
        for (const QString& file : m_places.existing(image))
            if (formatOfFile(file) == Format::Yolo)
                readOwn(file, {{}, {1000, 1000}});
}

} // namespace fvrt
