#include "dataset/jobs/runs.h"

#include "dataset/formats/text_file.h"
#include "dataset/images/image_reader.h"
#include "dataset/jobs/hub.h"
#include "dataset/jobs/worker.h"

#include <QBuffer>
#include <QCryptographicHash>
#include <QStandardPaths>
#include <QtConcurrentMap>

namespace fvrt {
namespace {

QString runsFolder(const Project& project) {
    return project.root() + "/.fvrt/runs";
}

QByteArray digest(const QString& text) {
    return QCryptographicHash::hash(text.toUtf8(), QCryptographicHash::Sha256).left(12).toHex();
}

/// Images that have a side keep it, so adding images never moves old ones.
void holdOut(Project& project, const std::vector<int>& chosen) {
    if (std::ranges::any_of(project.images(), [](const ImageEntry& image) {
            return image.subset == Subset::Val && !image.subsetAssigned;
        }))
        return;
    std::vector<std::pair<QByteArray, int>> fresh; // by the hash of their paths
    size_t wanted = chosen.size() / 5;
    for (const int index : chosen) {
        const ImageEntry& image = project.image(index);
        if (!image.subsetAssigned)
            fresh.emplace_back(digest(image.path), index);
        else if (image.subset == Subset::Val && wanted > 0)
            --wanted;
    }
    std::sort(fresh.begin(), fresh.end());
    project.together([&] {
        for (size_t i = 0; i < fresh.size(); ++i)
            project.record(fresh[i].second, "subset",
                           {{"subset", subsetName(i < wanted ? Subset::Val : Subset::Train)}});
    });
}

std::vector<int> chosenImages(const Project& project, const TrainOptions& options) {
    std::vector<int> chosen;
    for (int index = 0; index < project.imageCount(); ++index)
        if (const ImageEntry& image = project.image(index);
            image.subset != Subset::Test && image.usable() &&
            (options.labels != "approved" || image.status() == Status::Approved))
            chosen.push_back(index);
    return chosen;
}

/// All but the options and the start.
Manifest manifestOf(const Project& project, const std::vector<int>& chosen) {
    Manifest manifest;
    manifest.leftOut =
        static_cast<int>(std::ranges::count_if(
                             project.images(),
                             [](const ImageEntry& image) { return image.subset != Subset::Test; }) -
                         std::ssize(chosen));
    for (const QString& name : project.classes())
        manifest.classes.push_back(name.toStdString());
    for (const int index : chosen) {
        const ImageEntry& image = project.image(index);
        (image.subset == Subset::Val ? manifest.validation : manifest.training)
            .push_back({"images/" + std::to_string(index + 1) + ".jpg", image.path.toStdString(),
                        image.revision.toStdString(), image.size.width(), image.size.height(),
                        objectsOf(image.boxes, project.classes())});
    }
    return manifest;
}

/// Only the default batch depends on this, so the worker is not asked without need.
int gpusFor(const TrainOptions& options) {
    if (options.device == "auto" && options.batch == 0)
        return Worker::knownDevices().defaultsToGpu() ? 1 : 0;
    return static_cast<int>(namedGpus(options.device).size());
}

QString freeRunFolder(const Project& project, const TrainOptions& options) {
    const QDir runs(runsFolder(project));
    int number = 1;
    for (const QString& name : runs.entryList(QDir::Dirs))
        number = std::max(number, name.section('-', 1, 1).toInt() + 1);
    return runs.filePath(QString("run-%1-%2")
                             .arg(number)
                             .arg(QString::fromStdString(options.model)
                                      .remove(QRegularExpression("^.*-detr-|-detr$"))));
}

/// Links the reduced copy of `source` into place, making it first if no earlier run has.
void placeCopy(const QString& source, int side, const QString& target) {
    const QFileInfo info(source);
    const QString key = QString("%1 %2 %3 ")
                            .arg(side)
                            .arg(info.size())
                            .arg(info.lastModified().toMSecsSinceEpoch());
    const QString cached = QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) +
                           "/fvrt/images/" + digest(key + source) + ".jpg";
    if (!QFileInfo::exists(cached)) {
        QBuffer jpeg;
        ImageReader::readForNetwork(source, side).save(&jpeg, "jpeg", 95);
        try {
            writeFile(cached, jpeg.data());
        } catch (const Error& error) {
            throw std::runtime_error(error.what()); // the disk's fault, not the image's
        }
    }
    std::error_code otherDisk;
    std::filesystem::create_hard_link(toPath(cached), toPath(target), otherDisk);
    if (otherDisk)
        std::filesystem::copy_file(toPath(cached), toPath(target));
}

void copyStart(const QString& weights, const RunFolder& run) {
    if (!QFileInfo(weights).isDir()) {
        std::filesystem::copy_file(toPath(weights), run.startPath());
        return;
    }
    std::filesystem::create_directory(run.publishedStartPath());
    for (const char* name : publishedFiles)
        std::filesystem::copy_file(toPath(weights) / name, run.publishedStartPath() / name);
}

struct CopyResult {
    QString imageFault;
    QString diskFault;
};

/// Drops the images that cannot be decoded. Returns false if cancelled.
bool placeCopies(RunPlan& plan, const Progress& progress, std::vector<Problem>& problems) {
    Manifest& manifest = plan.manifest;
    QList<RunImage*> images;
    for (std::vector<RunImage>* subset : {&manifest.training, &manifest.validation})
        for (RunImage& image : *subset)
            images.append(&image);
    QFuture<CopyResult> copies = QtConcurrent::mapped(images, [&](const RunImage* image) {
        try {
            placeCopy(plan.projectRoot + '/' + QString::fromStdString(image->source),
                      manifest.options.size,
                      plan.folder + '/' + QString::fromStdString(image->file));
            return CopyResult{};
        } catch (const Error& error) {
            return CopyResult{messageOf(error), {}};
        } catch (const std::exception& error) {
            return CopyResult{{}, messageOf(error)};
        }
    });
    const auto settle = qScopeGuard([&] {
        copies.cancel();
        copies.waitForFinished();
    });
    for (int i = 0; i < images.size(); ++i) {
        const CopyResult result = copies.resultAt(i);
        if (!result.diskFault.isEmpty())
            throw Error(result.diskFault);
        if (!result.imageFault.isEmpty()) {
            problems.push_back({QString::fromStdString(images[i]->source), result.imageFault});
            images[i]->file.clear();
        }
        if (!progress(i + 1, static_cast<int>(images.size())))
            return false;
    }
    for (std::vector<RunImage>* subset : {&manifest.training, &manifest.validation})
        manifest.leftOut += static_cast<int>(
            std::erase_if(*subset, [](const RunImage& image) { return image.file.empty(); }));
    return true;
}

} // namespace

std::vector<Object> objectsOf(const LabelBoxes& boxes, const QStringList& classes) {
    std::vector<Object> objects;
    for (const LabelBox& box : boxes)
        objects.push_back({static_cast<int>(classes.indexOf(box.label)), box.box});
    return objects;
}

QStringList toQt(const std::vector<std::string>& names) {
    QStringList list;
    for (const std::string& name : names)
        list.append(QString::fromStdString(name));
    return list;
}

Manifest Runs::preview(const Project& project, const TrainOptions& options, int gpus) {
    Manifest manifest = manifestOf(project, chosenImages(project, options));
    if (manifest.validation.empty()) {
        manifest.validation.resize(manifest.training.size() / 5);
        manifest.training.resize(manifest.training.size() - manifest.validation.size());
    }
    manifest.options = resolveOptions(options, manifest.training, gpus);
    return manifest;
}

Manifest Runs::freeze(Project& project, const TrainOptions& options, const Start& start) {
    checkOptions(options);
    const ModelSpec model = modelOf(options);
    start.requireSuits(model);
    project.refresh();
    project.sweep();
    project.indexAll();
    project.requireSoundClassLists();
    const std::vector<int> chosen = chosenImages(project, options);
    holdOut(project, chosen);
    Manifest manifest = manifestOf(project, chosen);
    if (std::ranges::all_of(manifest.training, [](const RunImage& i) { return i.objects.empty(); }))
        throw Error(
            options.labels == "approved"
                ? tr("There is nothing to train on: no approved training image has a box.")
                : tr("There is nothing to train on: no finished training image has a box."));
    manifest.options = resolveOptions(options, manifest.training, gpusFor(options));
    manifest.start = start.title().toStdString();
    manifest.pretrained = start.pretrains(model);
    return manifest;
}

RunPlan Runs::plan(Project& project, const TrainOptions& options, const QString& folder,
                   const Start& start) {
    if (QFileInfo::exists(folder) &&
        !(QFileInfo(folder).isDir() &&
          QDir(folder).isEmpty(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot)))
        throw Error(tr("%1 is not empty. Choose another folder, or resume that run.").arg(folder));
    RunPlan plan{project.root(), {}, start, freeze(project, options, start)};
    plan.folder = folder.isEmpty() ? freeRunFolder(project, plan.manifest.options)
                                   : QDir::cleanPath(QFileInfo(folder).absoluteFilePath());
    if (!plan.folder.startsWith(runsFolder(project)))
        project.store().append("run", QDir(project.root()).relativeFilePath(plan.folder), {});
    return plan;
}

std::optional<std::vector<Problem>> Runs::write(RunPlan plan, const Progress& progress) {
    const std::optional<QString> weights =
        plan.start.published ? Hub::fetch(plan.start.title(), progress) : plan.start.path;
    if (!weights)
        return std::nullopt;
    const RunFolder run(toPath(plan.folder));
    std::filesystem::create_directories(run.root() / "images");
    // plan() made sure that the folder held nothing else.
    auto discard = qScopeGuard([&] { QDir(plan.folder).removeRecursively(); });
    std::vector<Problem> problems;
    if (!placeCopies(plan, progress, problems))
        return std::nullopt;
    if (plan.manifest.training.empty())
        throw Error(tr("There is nothing to train on: no training image could be decoded."));
    if (!weights->isEmpty())
        copyStart(*weights, run);
    run.writeManifest(plan.manifest);
    discard.dismiss();
    return problems;
}

QStringList Runs::list(Project& project) {
    QStringList folders;
    for (const QFileInfo& entry :
         QDir(runsFolder(project)).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot))
        folders.append(entry.filePath());
    for (const Record& record : project.store().ofType("run"))
        folders.append(QDir::cleanPath(QDir(project.root()).filePath(record.subject())));
    folders.removeDuplicates();
    const auto manifest = [](const QString& folder) {
        return QFileInfo(folder + '/' + RunFolder::manifestName);
    };
    folders.removeIf([&](const QString& folder) { return !manifest(folder).exists(); });
    sortNaturally(folders);
    std::ranges::stable_sort(
        folders, {}, [&](const QString& folder) { return manifest(folder).lastModified(); });
    std::ranges::reverse(folders);
    return folders;
}

QString Runs::weightsFile(const Project& project, const QString& model) {
    for (const QString& path : {model, QDir(runsFolder(project)).filePath(model)}) {
        if (QFileInfo(path).isFile() && QFileInfo(path).fileName() == publishedFiles[1] &&
            Hub::holdsWeights(QFileInfo(path).path()))
            return QFileInfo(path).absolutePath();
        if (QFileInfo(path).isFile() || Hub::holdsWeights(path))
            return QDir::cleanPath(QFileInfo(path).absoluteFilePath());
        if (const RunFolder run(toPath(path)); std::filesystem::exists(run.manifestPath())) {
            if (!std::filesystem::exists(run.modelPath()))
                throw Error(tr("The run %1 has not saved a model yet.").arg(model));
            return fromPath(std::filesystem::absolute(run.modelPath()));
        }
    }
    throw Error(tr("%1 is not a run, a weights file, or a folder with config.json and "
                   "model.safetensors. FVRT-DETR has no published weights, so train a model first.")
                    .arg(model));
}

QString Runs::modelTitle(const QString& weightsFile) {
    const QFileInfo file(weightsFile);
    if (file.isDir()) // in the hub's cache, its name is a commit's
        return file.dir().dirName() == "snapshots"
                   ? file.path().section('/', -2, -2).section("--", -1)
                   : file.fileName();
    return file.dir().exists(RunFolder::manifestName) ? file.dir().dirName()
                                                      : file.completeBaseName();
}

QString Runs::scratchWarning(const ModelSpec& model, size_t images) {
    constexpr size_t plenty = 5000;
    if (images >= plenty)
        return {};
    return (model.small() ? tr("With so few images, a pretrained %1 often scores higher.")
                          : tr("From scratch, this model needs thousands of images. A pretrained "
                               "%1 does not."))
        .arg(QString::fromStdString(modelNames().front()));
}

QString Runs::describe(const Manifest& manifest) {
    const QString model = QString::fromStdString(manifest.options.model);
    return tr("%1 at %2 pixels, batch %3. Images: %L4 for training, %L5 for validation, %L6 left "
              "out as unlabelled, unfinished or unreadable.")
               .arg(model)
               .arg(manifest.options.size)
               .arg(manifest.options.batch)
               .arg(manifest.training.size())
               .arg(manifest.validation.size())
               .arg(manifest.leftOut) +
           (manifest.start.empty()
                ? QString()
                : ' ' + tr("Starts from %1.").arg(QString::fromStdString(manifest.start)));
}

RunScores Runs::scores(const RunFolder& run) {
    const Manifest manifest = run.readManifest();
    std::vector<std::vector<Detection>> detections = run.readDetections();
    const auto classCount = static_cast<int>(manifest.classes.size());
    if (detections.size() != manifest.scored().size())
        throw Error(tr("%1 belongs to another run.").arg(fromPath(run.detectionsPath())));
    std::vector<ScoredImage> images;
    for (size_t i = 0; i < detections.size(); ++i)
        images.push_back({truthsOf(manifest.scored()[i].objects), std::move(detections[i])});
    return {toQt(manifest.classes), evaluate(images, classCount), manifest.validation.empty()};
}

} // namespace fvrt
