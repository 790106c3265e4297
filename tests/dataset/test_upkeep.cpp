// What happens to a project over time: renamed images, outside changes, changed classes, hints.
#include "dataset/jobs/importer.h"
#include "dataset/project/class_changes.h"
#include "dataset/project/trash.h"
#include "tests/support/sandbox.h"

#include <QImage>
#include <QSignalSpy>
#include <QTest>
#include <sys/resource.h>

#include <csignal>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr Box left{20, 10, 80, 50};
constexpr Box right{120, 40, 180, 90};

/// Images 1 to 4, each with a fig, flagged in the odd ones, and a date. All are submitted.
struct Reviewed : Sandbox {
    explicit Reviewed(Format format = Format::Yolo) {
        for (int number = 1; number <= 4; ++number)
            addImage(QString("%1.png").arg(number), {200 + number, 100});
        Project project(path());
        project.now([&](Bookkeeper& books) { books.setSettings({format}); });
        for (int index = 0; index < 4; ++index) {
            addBox(project, index, "fig", left.shifted(index, 0), "A", index % 2 == 0);
            addBox(project, index, "date", right);
            project.giveVerdict(index, VerdictKind::Submit, "A");
        }
    }

    void move(const QString& from, const QString& to) const {
        QDir().mkpath(folderOf(path(to)));
        QVERIFY(QFile::rename(path(from), path(to)));
    }

    QMap<QString, QByteArray> labelFiles() const {
        QMap<QString, QByteArray> files = snapshot();
        files.removeIf([](const auto& entry) { return entry.key().startsWith(".fvrt"); });
        return files;
    }
};

/// Whether that image is the one that was number `index`, flags, review and all.
bool isNumber(Project& project, const QString& path, int index) {
    const ImageEntry& image = project.reload(project.indexOf(path));
    return image.status() == Status::Submitted && image.usable() && image.boxes.size() == 2 &&
           image.boxes[0].label == "fig" && image.boxes[0].box.x1 == left.x1 + index &&
           image.boxes[0].occluded == (index % 2 == 0);
}

QStringList hintKeys(const std::vector<Box>& boxes, const HintLimits& limits = {}) {
    LabelBoxes labels;
    for (const Box& box : boxes)
        labels.push_back({QString::number(labels.size()), "fig", box});
    QStringList keys;
    for (const Hint& hint : hintsFor(labels, {400, 400}, limits))
        keys.append(hint.key() + ' ' + hint.box);
    return keys;
}

} // namespace

class TestUpkeep : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void movedImagesKeepFlagsAndReviews() {
        const Reviewed folder;
        folder.move("1.png", "day/x.png");
        folder.move("1.txt", "day/x.txt");
        folder.move("3.png", "y.png"); // without its label file
        QFile::copy(folder.path("2.png"), folder.path("copy.png"));
        for (const Access access : {Access::ReadOnly, Access::ReadWrite, Access::ReadWrite}) {
            Project project(folder.path(), access);
            QVERIFY(isNumber(project, "day/x.png", 0) && isNumber(project, "y.png", 2));
            QCOMPARE(project.reload(project.indexOf("copy.png")).status(), Status::Unlabelled);
        }
        QCOMPARE(folder.read("y.txt"), folder.read("3.txt"));
    }

    void imagesNumberedAnewKeepTheirOwn() {
        const Reviewed folder;
        for (int number = 4; number >= 1; --number)
            for (const char* suffix : {".png", ".txt"})
                folder.move(QString::number(number) + suffix, QString::number(number + 1) + suffix);
        folder.addImage("1.png");
        Project project(folder.path());
        QCOMPARE(project.reload(0).status(), Status::Unlabelled);
        addBox(project, 0, "kiwi", left);
        const Sandbox copy;
        copy.copyFrom(folder.path());
        Project other(copy.path());
        for (Project* one : {&project, &other}) {
            for (int index = 3; index >= 0; --index)
                QVERIFY(isNumber(*one, QString("%1.png").arg(index + 2), index));
            QCOMPARE(one->reload(0).boxes.size(), 1U);
        }
    }

    void aCheckoutIsCountedAndUndoneTogether() {
        const Reviewed folder;
        const auto before = folder.labelFiles();
        Project project(folder.path());
        project.indexAll();
        folder.write("1.txt", "");
        folder.write("2.txt", "1 0.5 0.5 0.1 0.1\n");
        QFile::remove(folder.path("3.txt"));
        project.sweep();
        QCOMPARE(project.overview().changedOutside, 3);
        QCOMPARE(project.image(1).status(), Status::Labelled);
        project.now([](Bookkeeper& books) { books.undoOutsideChanges("B"); });
        QCOMPARE(project.overview().changedOutside, 0);
        QCOMPARE(folder.labelFiles(), before);
        for (int index = 0; index < 4; ++index)
            QVERIFY(isNumber(project, project.image(index).path, index));
    }

    void classChangesKeepMeaningsAndCanBeUndone() {
        for (const Format format : formats) {
            const Reviewed folder(format);
            const auto before = folder.labelFiles();
            for (const QString to : {"kiwi", "date", ""}) {
                {
                    Project project(folder.path());
                    project.indexAll();
                    project.now([&](Bookkeeper& books) {
                        ClassChange::of("fig", to, project.classes()).make(books, "B");
                    });
                }
                if (format == Format::Yolo)
                    QCOMPARE(folder.read("classes.txt"),
                             to == "kiwi" ? "kiwi\ndate\n" : "fig\ndate\n");
                const Sandbox filesAlone;
                filesAlone.copyFrom(folder.path());
                QDir(filesAlone.path(".fvrt")).removeRecursively();
                const LabelBoxes read = Project(filesAlone.path()).reload(0).boxes;
                QCOMPARE(read.size(), to.isEmpty() ? 1U : 2U);
                QCOMPARE(read.front().label, to.isEmpty() ? "date" : to);

                Project project(folder.path());
                project.indexAll();
                QVERIFY(!project.classes().contains("fig") && project.problems().empty());
                QCOMPARE(project.image(0).status(), Status::Submitted);
                project.now([](Bookkeeper& books) {
                    ClassChange::latest(books).value_or(ClassChange()).undo(books, "B");
                });
                QVERIFY(isNumber(project, "1.png", 0) && !project.classes().contains("kiwi"));
                QCOMPARE(folder.labelFiles(), before);
            }
        }
    }

    void aClassChangeThatOneImageCannotFollowIsRefused() {
        const Reviewed folder;
        folder.write("4.txt", folder.read("4.txt") + "oops");
        const auto before = folder.labelFiles();
        Project project(folder.path());
        QVERIFY(failureOf([&] {
                    project.now([](Bookkeeper& books) {
                        ClassChange{ClassChange::Kind::Remove, "fig"}.make(books, "B");
                    });
                }).contains("4.png"));
        QCOMPARE(folder.labelFiles(), before);
    }

    void aDeletedImageComesBackWhole() {
        const Reviewed folder;
        const auto before = folder.labelFiles();
        Project(folder.path()).now([](Bookkeeper& books) { Trash::put(books, 0); });
        QCOMPARE(folder.labelFiles().size(), before.size() - 2);
        Project(folder.path()).now([](Bookkeeper& books) {
            Trash::restore(books, Trash::items(books.root()).at(0));
        });
        QCOMPARE(folder.labelFiles(), before);
        Project project(folder.path());
        QVERIFY(isNumber(project, "1.png", 0) && Trash::items(folder.path()).empty());
    }

    void newPixelsReopenAnImageAndNewTagsDoNot() {
        const Reviewed folder;
        QImage picture(201, 100, QImage::Format_RGB32);
        picture.fill(Qt::magenta);
        QVERIFY(picture.save(folder.path("1.png")));
        Project project(folder.path());
        QCOMPARE(project.reload(0).status(), Status::InProgress);
        QVERIFY(project.image(0).boxes.at(0).occluded);

        folder.addImage("a.jpg", {800, 600});
        Project again(folder.path());
        addBox(again, 4, "fig", left);
        again.giveVerdict(4, VerdictKind::Submit, "A");
        folder.write("a.jpg", folder.read("a.jpg").insert(2, QByteArray::fromHex("fffe00046869")));
        QCOMPARE(again.reload(4).status(), Status::Submitted);
    }

    void aDeletedImageLeavesNothingToItsTwin() {
        const Reviewed folder;
        QVERIFY(QFile::copy(folder.path("1.png"), folder.path("twin.png")));
        Project project(folder.path());
        project.now([](Bookkeeper& books) { Trash::put(books, 0); });
        QCOMPARE(project.reload(project.indexOf("twin.png")).status(), Status::Unlabelled);
    }

    void anImportKeepsNumbersFoldersAndMarks() {
        const Reviewed folder;
        folder.addImage("val/5.png");
        folder.addImage("6.png");
        const Sandbox source;
        source.write("train/5.txt", "0 0.5 0.5 0.2 0.2");
        source.write("val/5.txt", "1 0.5 0.5 0.2 0.2");
        source.write("6.json", R"([{"image":"6.png","verified":true,"annotations":[]}])");
        Project project(folder.path());
        project.now([&](Bookkeeper& books) {
            ClassChange{ClassChange::Kind::Remove, "fig"}.make(books, "A");
            Importer(source.path(), books.images()).apply(books, false, "A");
        });
        QCOMPARE(project.reload(project.indexOf("val/5.png")).boxes.at(0).label, "date");
        QCOMPARE(project.reload(project.indexOf("6.png")).review.mark(), Mark::Verified);
    }

    void aFullDiskRefusesAnEditAndLosesNoOther() {
        const Reviewed folder;
        Project project(folder.path());
        project.indexAll();
        const QSignalSpy failures(&project, &Project::failed);
        const BoxChange change{{project.image(0).boxes[0].id}, {}};
        std::signal(SIGXFSZ, SIG_IGN);
        rlimit limit{};
        getrlimit(RLIMIT_FSIZE, &limit);
        const rlimit full{200, limit.rlim_max};
        setrlimit(RLIMIT_FSIZE, &full);
        project.saveLater(
            0, [&](Bookkeeper& books) { books.edit(0, change, "A"); },
            [&](ImageEntry& image) { change.applyTo(image.boxes); });
        const size_t shown = project.image(0).boxes.size();
        project.settle();
        setrlimit(RLIMIT_FSIZE, &limit);
        QCOMPARE(shown, 1U);
        QCOMPARE(failures.size(), 1);
        QCOMPARE(project.image(0).boxes.size(), 2U);
        QVERIFY(isNumber(project, "1.png", 0));
        project.edit(0, change, "A");
        QCOMPARE(Project(folder.path()).reload(0).boxes.size(), 1U);
    }

    void eachHintHasItsCase() {
        const Box box{100, 100, 160, 160};
        QCOMPARE(hintKeys({box, box.shifted(40, 0), {300, 100, 304, 108}, {0, 200, 3, 300}}),
                 QStringList());
        QCOMPARE(hintKeys({box, box.shifted(1, 1)}), QStringList{"duplicate 1"});
        QCOMPARE(hintKeys({{10, 10, 12, 13}, {50, 50, 53, 120}}),
                 QStringList({"speck 0", "sliver 1"}));
        QCOMPARE(hintKeys({box, box.shifted(-28, 0), box.shifted(28, 0)}),
                 QStringList{"covered 0"});
        QCOMPARE(hintKeys({{95, 95, 290, 165}, box, box.shifted(62, 0), box.shifted(124, 0)}),
                 QStringList{"group 0"});
        QCOMPARE(hintKeys({box, box.shifted(1, 1)}, {.duplicate = 0}), QStringList());
    }
};

QTEST_GUILESS_MAIN(TestUpkeep)
#include "test_upkeep.moc"
