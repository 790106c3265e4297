#include "dataset/demo/demo.h"

#include "dataset/demo/scene.h"
#include "dataset/formats/text_file.h"
#include "dataset/formats/yolo.h"
#include "dataset/project/project.h"

#include <QBuffer>
#include <QtConcurrentMap>

#include <numeric>

namespace fvrt {
namespace {

constexpr int unlabelledImages = 12;
constexpr int trainingImages = 160;
constexpr int validationImages = 40;
constexpr int imageCount = unlabelledImages + trainingImages + validationImages;
constexpr const char* noteName = "ABOUT-THIS-DEMO.md";

QString pathOf(int number, const QString& kind, const QString& suffix) {
    const char* folder = number < unlabelledImages                    ? "new"
                         : number < unlabelledImages + trainingImages ? "train"
                                                                      : "val";
    return QString("%1/%2/scene-%3.%4")
        .arg(kind, folder)
        .arg(number + 1, 3, 10, QChar('0'))
        .arg(suffix);
}

struct Rendered {
    QByteArray jpeg;
    QSize size;
    LabelBoxes boxes;
};

Rendered render(int number) {
    const Scene scene = makeScene(static_cast<quint32>(number) + 1);
    QBuffer jpeg;
    scene.image.save(&jpeg, "jpeg", 88);
    return {jpeg.data(), scene.image.size(), scene.boxes};
}

/// Label files cannot carry the occlusion flag, so it goes in as an edit.
void flagOccluded(const QString& folder, const QList<Rendered>& scenes) {
    const QString author = "demo generator";
    Project project(folder);
    project.indexAll();
    project.together([&] {
        for (int number = unlabelledImages; number < imageCount; ++number) {
            const int index = project.indexOf(pathOf(number, "images", "jpg"));
            const LabelBoxes before = project.image(index).boxes;
            LabelBoxes after = before;
            for (size_t i = 0; i < after.size(); ++i)
                after[i].occluded = scenes[number].boxes.at(i).occluded;
            if (after == before)
                continue;
            project.edit(index, BoxChange::between(before, after), author);
            project.mark(index, Mark::Finished, author);
        }
    });
}

} // namespace

bool Demo::create(const QString& folder, const Progress& progress) {
    QDir root(folder);
    if (isDemo(folder))
        return true;
    if (root.exists() && !root.isEmpty(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot))
        throw Error(tr("%1 is not empty. The demo needs a new or empty folder.").arg(folder));

    QList<int> numbers(imageCount);
    std::iota(numbers.begin(), numbers.end(), 0);
    QFuture<Rendered> rendering = QtConcurrent::mapped(numbers, render);
    QList<Rendered> scenes;
    for (const int number : std::as_const(numbers)) {
        scenes.append(rendering.resultAt(number));
        if (!progress(number + 1, imageCount)) {
            rendering.cancel();
            return false;
        }
    }

    writeFile(root.filePath("data.yaml"), "train: images/train\nval: images/val\n");
    ClassFile::write(root.filePath("data.yaml"), demoClasses());
    for (const int number : std::as_const(numbers)) {
        const Rendered& scene = scenes[number];
        writeFile(root.filePath(pathOf(number, "images", "jpg")), scene.jpeg);
        if (number >= unlabelledImages)
            writeFile(root.filePath(pathOf(number, "labels", "txt")),
                      YoloFile().rewritten(scene.boxes, demoClasses(), scene.size));
    }
    flagOccluded(folder, scenes);
    writeFile(root.filePath(noteName),
              tr("FVRT Workbench generated these images and their labels. They are drawings, not "
                 "photographs, so scores on them say nothing about real fruit. The images in "
                 "images/new are left for you to label.\n")
                  .toUtf8());
    return true;
}

bool Demo::isDemo(const QString& folder) {
    return QDir(folder).exists(noteName);
}

TrainOptions Demo::options() {
    return {.model = "fvrt-detr-n", .minutes = 3, .size = 256};
}

} // namespace fvrt
