#include "dataset/jobs/exporter.h"

#include "dataset/formats/cvat.h"
#include "dataset/formats/text_file.h"

#include <QTemporaryDir>

#include <cmath>

namespace fvrt {
namespace {

/// Whether the readers of every format open such a file.
bool isCommon(const QString& path) {
    static const QStringList suffixes{"jpg", "jpeg", "png", "bmp", "tif", "tiff", "webp"};
    return suffixes.contains(path.section('.', -1).toLower());
}

Box wholePixelsFromOne(const Box& box, QSize size) {
    const auto span = [](double low, double high, int limit) {
        const double first = std::clamp(std::round(low), 1.0, std::max(limit - 1.0, 1.0));
        return std::pair(first, std::max(std::round(high), first + 1));
    };
    const auto [x1, x2] = span(box.x1, box.x2, size.width());
    const auto [y1, y2] = span(box.y1, box.y2, size.height());
    return {x1, y1, x2, y2};
}

QString withoutFolders(const QString& path, const std::function<bool(const QString&)>& unwanted) {
    QStringList parts = path.split('/');
    const QString name = parts.takeLast();
    parts.removeIf(unwanted);
    return (parts << name).join('/');
}

/// The export is made beside its place and then moved there, so single files need no syncing.
void writePlainly(const QString& path, const QByteArray& bytes) {
    QFile file(path);
    if (!QDir().mkpath(folderOf(path)) || !file.open(QIODevice::WriteOnly) ||
        file.write(bytes) != bytes.size() || !file.flush())
        throw Error(Exporter::tr("%1 cannot be written: %2").arg(path, file.errorString()));
}

void copyImage(const QString& source, const QString& target) {
    const bool done =
        QDir().mkpath(folderOf(target)) &&
        (isCommon(source) && ImageReader::info(source).encoding != "heif"
             ? QFile::copy(source, target) &&
                   QFile::setPermissions(target, QFile::permissions(target) | QFile::WriteOwner)
             : ImageReader::read(source).save(target, nullptr, 95));
    if (!done)
        throw Error(Exporter::tr("%1 cannot be copied to %2.").arg(source, target));
}

} // namespace

std::vector<Exporter::Kind> Exporter::kinds() {
    return {{"yolo", "YOLO", {}},
            {"voc", "Pascal VOC", {}},
            {"createml", "CreateML", {}},
            {"coco", "COCO", ".json"},
            {"cvat", "CVAT XML", ".xml"}};
}

Exporter::Exporter(Project& project, const QString& format, const QString& path, Subset subset)
    : m_format(format), m_path(QDir::cleanPath(QFileInfo(path).absoluteFilePath())) {
    for (const Kind& kind : kinds())
        m_labelsOnly |= kind.key == format && !kind.suffix.isEmpty() &&
                        !QFileInfo(m_path).isDir() && nameOf(m_path).contains('.');
    if (!m_labelsOnly && QFileInfo::exists(m_path) &&
        !(QFileInfo(m_path).isDir() &&
          QDir(m_path).isEmpty(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot)))
        throw Error(tr("%1 exists. Export to a new or empty folder.").arg(path));
    const QString real = fromPath(std::filesystem::weakly_canonical(toPath(m_path)));
    if (!m_labelsOnly && real.startsWith(project.root() + '/'))
        throw Error(
            tr("%1 lies inside the project, whose images would then be there twice.").arg(path));
    project.now([&](Bookkeeper& books) {
        if (books.readsLabelsFrom(real))
            throw Error(tr("%1 holds this project's labels. Export to another file.").arg(path));
    });

    project.refresh();
    project.sweep();
    project.indexAll();
    project.requireSoundClassLists();
    m_classes = project.classes();
    int id = 0;
    for (const ImageEntry& image : project.images()) {
        id += image.deleted ? 0 : 1;
        if (image.deleted || (subset != Subset::None && image.subset != subset))
            continue;
        if (image.usable())
            m_items.push_back({id, project.root() + '/' + image.path, image.path, image});
        else
            ++m_leftOut;
    }
    if (!m_labelsOnly)
        nameFiles();
    noteLosses();
}

void Exporter::nameFiles() {
    QSet<QString> stems;
    for (Item& item : m_items) {
        // Readers look for labels elsewhere if an image's path has "images" in it.
        QString name = withoutFolders(item.name, [&](const QString& folder) {
            return folder == "images" || folder == "JPEGImages" ||
                   (m_format == "yolo" && subsetNamed(folder) != Subset::None);
        });
        const QString subset =
            subsetName(item.image.subset == Subset::None ? Subset::Train : item.image.subset);
        if (m_format == "yolo")
            name = "images/" + subset + '/' + name;
        else if (!formatNamed(m_format))
            name = "images/" + name;
        QString stem = withoutSuffix(name);
        for (int number = 2; stems.contains(stem.toCaseFolded()) || nameOf(stem) == "classes";
             ++number)
            stem = withoutSuffix(name) + '-' + QString::number(number);
        stems.insert(stem.toCaseFolded());
        item.name = stem + (isCommon(name) ? name.mid(name.lastIndexOf('.')) : ".jpg");
    }
}

void Exporter::note(const QString& text,
                    const std::function<bool(const Item&, const LabelBox&)>& affects) {
    qsizetype count = 0;
    for (const Item& item : m_items)
        count += std::ranges::count_if(item.image.boxes,
                                       [&](const LabelBox& box) { return affects(item, box); });
    if (count > 0)
        m_notes.append(text.arg(count));
}

void Exporter::noteLosses() {
    const auto noteImages = [&](const QString& text, const auto& affects) {
        if (const auto count = std::ranges::count_if(m_items, affects); count > 0)
            m_notes.append(text.arg(count));
    };
    if (m_format == "yolo" || m_format == "createml") {
        note(tr("This format has no occlusion flag. Boxes that lose theirs: %1."),
             [](const Item&, const LabelBox& box) { return box.occluded; });
        note(tr("This format has no difficult flag. Boxes that lose theirs: %1."),
             [](const Item&, const LabelBox& box) { return box.difficult; });
    }
    if (m_format == "voc")
        note(tr("Pascal VOC's readers expect whole pixels from 1. Boxes moved by up to a pixel: "
                "%1."),
             [](const Item& item, const LabelBox& box) {
                 return !sameInFile(box.box, wholePixelsFromOne(box.box, item.image.size),
                                    item.image.size);
             });
    if (m_format != "voc" && m_format != "createml")
        noteImages(tr("This format has no verified mark. Images that lose theirs: %1."),
                   [](const Item& item) { return item.image.review.mark() == Mark::Verified; });
    noteImages(tr("No format carries reviews. Images that have had one: %1."),
               [](const Item& item) { return item.image.review.round() > 0; });
    noteImages(m_labelsOnly ? tr("Images that most tools cannot open, and that an export to a "
                                 "folder converts to JPEG: %1.")
                            : tr("Images converted to JPEG: %1."),
               [](const Item& item) { return !isCommon(item.source); });
    if (m_format != "yolo") {
        noteImages(tr("This format has no split; export one subset at a time to keep it. Images in "
                      "val or test: %1."),
                   [&](const Item& item) {
                       return item.image.subset > Subset::Train &&
                              item.image.subset != m_items.front().image.subset;
                   });
        return;
    }
    noteImages(tr("Ultralytics skips images with a side under 10 pixels: %1."),
               [](const Item& item) {
                   return std::min(item.image.size.width(), item.image.size.height()) < 10;
               });
    note(tr("Ultralytics counts identical boxes once. Repeats: %1."),
         [](const Item& item, const LabelBox& box) {
             return std::any_of(item.image.boxes.data(), &box, [&](const LabelBox& other) {
                 return other.box == box.box && other.label == box.label;
             });
         });
    if (std::ranges::none_of(m_items,
                             [](const Item& item) { return item.image.subset == Subset::Val; }))
        m_notes.append(
            tr("There are no validation images, so data.yaml names others in their place."));
}

QByteArray Exporter::collection() const {
    std::vector<CocoImage> images;
    images.reserve(m_items.size());
    for (const Item& item : m_items)
        images.push_back({item.id, m_labelsOnly ? item.name : item.name.mid(qstrlen("images/")),
                          item.image.size, item.image.boxes});
    return m_format == "coco" ? Coco::truth(images, m_classes) : Cvat::write(images, m_classes);
}

void Exporter::writeItem(const Item& item, const QString& folder) const {
    const QString target = folder + '/' + item.name;
    copyImage(item.source, target);
    const std::optional<Format> format = formatNamed(m_format);
    if (!format)
        return;
    Draft draft{.boxes = item.image.boxes,
                .verified = item.image.review.mark() == Mark::Verified,
                .imagePath = m_path + '/' + item.name};
    if (format == Format::Voc)
        for (LabelBox& label : draft.boxes)
            label.box = wholePixelsFromOne(label.box, item.image.size);
    const QString name =
        format == Format::Yolo ? "labels" + item.name.mid(qstrlen("images")) : item.name;
    writePlainly(folder + '/' + withoutSuffix(name) + formatSuffix(*format),
                 labelBytes(*format, {}, {target, item.image.size}, m_classes, draft));
}

/// Ultralytics reads data.yaml, and LabelImg a classes.txt beside the labels.
void Exporter::writeYoloLists(const QString& folder) const {
    QSet<QString> labelFolders;
    QMap<QString, QString> subsets;
    for (const Item& item : m_items) {
        labelFolders.insert(folderOf("labels" + item.name.mid(qstrlen("images"))));
        subsets.insert(item.name.section('/', 1, 1), item.name.section('/', 0, 1));
    }
    for (const QString& labels : std::as_const(labelFolders))
        ClassFile::write(folder + '/' + labels + "/classes.txt", m_classes);
    const QString any = subsets.value("train", subsets.isEmpty() ? "images" : subsets.first());
    QString text =
        "train: " + subsets.value("train", any) + "\nval: " + subsets.value("val", any) + '\n';
    if (subsets.contains("test"))
        text += "test: " + subsets["test"] + '\n';
    writeFile(folder + "/data.yaml", text.toUtf8());
    ClassFile::write(folder + "/data.yaml", m_classes);
}

bool Exporter::write(const Progress& progress) const {
    if (m_labelsOnly) {
        writeFile(m_path, collection());
        return true;
    }
    QDir().mkpath(folderOf(m_path));
    const QTemporaryDir staging(folderOf(m_path) + "/.fvrt-export-XXXXXX");
    const QString folder = staging.filePath(nameOf(m_path));
    if (!staging.isValid() || !QDir().mkpath(folder))
        throw Error(tr("%1 cannot be written: %2").arg(m_path, staging.errorString()));
    int done = 0;
    for (const Item& item : m_items) {
        writeItem(item, folder);
        if (!progress(++done, imageCount()))
            return false;
    }
    if (m_format == "yolo")
        writeYoloLists(folder);
    else if (!formatNamed(m_format))
        writeFile(folder + (m_format == "coco" ? "/annotations.json" : "/annotations.xml"),
                  collection());
    std::filesystem::rename(toPath(folder), toPath(m_path));
    return true;
}

} // namespace fvrt
