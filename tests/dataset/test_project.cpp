#include "dataset/jobs/runs.h"
#include "tests/support/sandbox.h"

#include <QRandomGenerator>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr Box left{20, 10, 80, 50};
constexpr Box right{120, 40, 180, 90};
constexpr const char* leftRow = "0 0.250000 0.300000 0.300000 0.400000\n";
constexpr const char* rightRow = "1 0.750000 0.650000 0.300000 0.500000\n";

struct OneImage : Sandbox {
    OneImage() { addImage("a.png"); }
};

void deliverRecords(const Sandbox& from, const Sandbox& to) {
    for (const QString& name : QDir(from.path(".fvrt/records")).entryList(QDir::Files))
        if (const QString path = ".fvrt/records/" + name;
            from.read(path).size() > to.read(path).size())
            to.write(path, from.read(path));
}

} // namespace

class TestProject : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void editsReachTheLabelFileAndFlagsTheDatabase() {
        const OneImage folder;
        Project project(folder.path());
        addBox(project, 0, "apple", left, "A", true);
        addBox(project, 0, "pear'); DROP TABLE records; --", right);
        QCOMPARE(folder.read("a.txt"), QByteArray(leftRow) + rightRow);
        QCOMPARE(folder.read("classes.txt"), "apple\npear'); DROP TABLE records; --\n");
        QVERIFY(!project.store().databasePath().startsWith(folder.path()));
        Database database(project.store().databasePath());
        QCOMPARE(database.run("SELECT class FROM box_changes WHERE occluded"),
                 QList<QVariantList>{{"apple"}});
        QCOMPARE(database.value("SELECT count(*) FROM revisions WHERE author = 'A'").toInt(), 2);
    }

    void lookingWritesNothing() {
        const Sandbox folder;
        folder.copyFrom(fixture("cases/decimal-comma"));
        const auto before = folder.snapshot();
        Project project(folder.path());
        project.indexAll();
        project.refresh();
        QCOMPARE(project.image(0).boxes.size(), 2U);
        QCOMPARE(folder.snapshot(), before);
    }

    void datasetsKeepTheirSplitAndFolders() {
        const Sandbox folder;
        folder.copyFrom(fixture("cases/images-labels-layout"));
        for (const char* root : {"", "images/val"}) {
            Project project(folder.path(root));
            project.indexAll();
            QCOMPARE(project.images().back().subset, Subset::Val);
            QCOMPARE(project.classes(), QStringList({"apple", "pear"}));
        }
        Project project(folder.path());
        addBox(project, project.indexOf("images/val/c.png"), "kiwi", right);
        QCOMPARE(folder.read("labels/val/c.txt"), "2" + QByteArray(rightRow).mid(1));
        QCOMPARE(ClassFile::read(folder.path("data.yaml")), QStringList({"apple", "pear", "kiwi"}));
        QCOMPARE(project.reload(0).subset, Subset::Train);
    }

    void aSubfolderUsesTheClassListAboveIt() {
        const Sandbox folder;
        folder.addImage("day/a.png");
        folder.write("day/a.txt", leftRow);
        folder.write("classes.txt", "apple\n");
        QCOMPARE(Project(folder.path("day")).reload(0).boxes.at(0).label, "apple");
    }

    void unfinishedStandsThroughEdits() {
        const OneImage folder;
        Project project(folder.path());
        project.mark(0, Mark::Unfinished, "A");
        addBox(project, 0, "apple", left);
        QCOMPARE(project.image(0).review.mark(), std::optional(Mark::Unfinished));
        project.mark(0, Mark::Verified, "A");
        addBox(project, 0, "apple", right);
        QVERIFY(!project.image(0).review.mark());
    }

    void readOnlyCommandsSeeWhatTheWindowSees() {
        const OneImage folder;
        Project project(folder.path());
        addBox(project, 0, "apple", left);
        QFile::remove(folder.path("a.txt"));
        QCOMPARE(Project(folder.path(), Access::ReadOnly).reload(0).status(), Status::Unlabelled);
    }

    void aNewClassNeverTakesAnIdInUse() {
        const OneImage folder;
        folder.addImage("b.png");
        folder.write("classes.txt", "apple\n");
        folder.write("b.txt", rightRow);
        Project project(folder.path());
        addBox(project, 0, "kiwi", left);
        QCOMPARE(folder.read("classes.txt"), "apple\n1\nkiwi\n");
        QCOMPARE(project.reload(1).boxes.at(0).label, "1");
    }

    void aReorderedClassListIsCaughtAndRepaired() {
        const OneImage folder;
        Project project(folder.path());
        addBox(project, 0, "apple", left, "A", true);
        folder.write("classes.txt", "dog\napple\n");
        QVERIFY(failureOf([&] { addBox(project, 0, "apple", right); }).contains("classes.txt"));
        QCOMPARE(project.image(0).boxes.at(0).label, "apple");
        QVERIFY(failureOf([&] {
                    Runs::plan(project, {.model = "fvrt-detr-n"});
                }).contains("class list"));
        project.repairClassLists(ClassLists::Repair::RestoreLists, "A");
        QCOMPARE(folder.read("classes.txt"), "apple\n");
        QCOMPARE(project.image(0).lock, "");

        folder.write("classes.txt", "Apfel\n");
        project.refresh();
        project.repairClassLists(ClassLists::Repair::AdoptLists, "A");
        QCOMPARE(project.image(0).status(), Status::InProgress);
        QCOMPARE(project.image(0).boxes.at(0).label, "Apfel");
        QVERIFY(project.image(0).boxes.at(0).occluded);
    }

    void outsideEditsKeepFlags() {
        const OneImage folder;
        Project project(folder.path());
        const QString id = addBox(project, 0, "apple", left, "A", true);
        folder.write("a.txt", "0 0.8 0.8 0.1 0.1\n0 0.26 0.3 0.3 0.4\n");
        addBox(project, 0, "pear", right);
        const LabelBoxes boxes = project.image(0).boxes;
        QCOMPARE(boxes.size(), 3U);
        QVERIFY(!boxes[0].occluded);
        QVERIFY(boxes[1] == LabelBox({id, "apple", left.shifted(2, 0), true}));

        QFile::remove(folder.path("a.txt"));
        QCOMPARE(project.reload(0).status(), Status::Unlabelled);
        folder.write("a.txt", leftRow);
        QVERIFY(project.reload(0).boxes == LabelBoxes({{id, "apple", left, true}}));
    }

    void aDamagedFileIsNeverBackgroundAndIsKept() {
        const OneImage folder;
        folder.write("a.txt", "0 0.25 0.");
        Project project(folder.path());
        QVERIFY(!project.reload(0).usable());
        QCOMPARE(project.problems().at(0).file, "a.txt");
        addBox(project, 0, "apple", left);
        QCOMPARE(folder.read("a.txt"), leftRow);
        QVERIFY(folder.snapshot().values().contains("0 0.25 0."));

        folder.write("a.txt", QByteArray(40, '\0'));
        QCOMPARE(project.reload(0).boxes.size(), 1U);
        QVERIFY(project.image(0).damaged);
    }

    void imagesWithOneStemDoNotShareLabels() {
        const OneImage folder;
        folder.addImage("a.jpg");
        Project project(folder.path());
        addBox(project, project.indexOf("a.jpg"), "apple", left);
        QVERIFY(failureOf([&] {
                    addBox(project, project.indexOf("a.png"), "pear", right);
                }).contains("a.jpg"));
        QCOMPARE(folder.read("a.txt"), leftRow);
    }

    void aSaveThatFailedIsCompletedLater() {
        const Sandbox folder;
        folder.addImage("images/a.png");
        folder.write("data.yaml", "names: [apple]");
        folder.write("labels", "a file where the folder should be");
        {
            Project project(folder.path());
            addBox(project, 0, "apple", left);
            QVERIFY(project.image(0).unsaved);
        }
        QFile::remove(folder.path("labels"));
        Project project(folder.path());
        QVERIFY(!project.reload(0).unsaved);
        QCOMPARE(folder.read("labels/a.txt"), leftRow);
    }

    void aChangeThatCannotBeRecordedIsRefusedWhole() {
        const OneImage folder;
        folder.write(".fvrt/records", "a file where the folder should be");
        Project project(folder.path());
        QVERIFY(!failureOf([&] { addBox(project, 0, "apple", left); }).isEmpty());
        QVERIFY(project.reload(0).boxes.empty());
        QCOMPARE(folder.read("a.txt"), "<missing>");
    }

    void aDamagedDatabaseIsRebuilt() {
        const OneImage folder;
        QString database;
        {
            Project project(folder.path());
            addBox(project, 0, "apple", left, "A", true);
            database = project.store().databasePath();
        }
        QFile file(database);
        QVERIFY(file.open(QIODevice::ReadWrite) && file.write(QByteArray(200, 'x')) > 0 &&
                file.flush());
        Project project(folder.path());
        QVERIFY(project.reload(0).boxes.at(0).occluded);
        QVERIFY(project.problems().at(0).message.contains("rebuilt"));
    }

    void aNewFolderInAnOldOnesPlaceStartsEmpty() {
        const OneImage folder;
        {
            Project project(folder.path());
            addBox(project, 0, "apple", left);
        }
        QDir(folder.path()).removeRecursively();
        folder.addImage("a.png");
        QCOMPARE(Project(folder.path()).reload(0).status(), Status::Unlabelled);
    }

    void aNewerProjectIsRefusedUntouched() {
        const OneImage folder;
        folder.write(".fvrt/project.json", R"({"format": 2, "id": "x"})");
        const auto before = folder.snapshot();
        QVERIFY(failureOf([&] { const Project project(folder.path()); }).contains("newer"));
        QCOMPARE(folder.snapshot(), before);
    }

    void twoWindowsLoseNothing() {
        const OneImage folder;
        Project first(folder.path());
        Project second(folder.path());
        second.indexAll();
        addBox(first, 0, "apple", left, "A", true);
        addBox(second, 0, "pear", right);
        first.refresh();
        QCOMPARE(folder.read("a.txt"), QByteArray(leftRow) + rightRow);
        QVERIFY(first.image(0).boxes == second.image(0).boxes);
        QVERIFY(second.image(0).boxes.at(0).occluded);
        QCOMPARE(first.image(0).status(), Status::InProgress);
    }

    void editsInTwoCopiesConflictUntilResolved() {
        const OneImage here;
        Project mine(here.path());
        addBox(mine, 0, "apple", left);
        const Sandbox there;
        there.copyFrom(here.path());
        Project theirs(there.path());
        addBox(mine, 0, "pear", right, "A");
        addBox(theirs, 0, "kiwi", right, "B");
        const QString kiwi = theirs.image(0).revision;
        deliverRecords(here, there);
        deliverRecords(there, here);
        mine.refresh();
        theirs.refresh();
        QCOMPARE(mine.image(0).status(), Status::Conflict);
        QVERIFY(!mine.image(0).usable());
        QCOMPARE(mine.image(0).revision, theirs.image(0).revision);

        mine.resolveConflict(0, kiwi, "C");
        deliverRecords(here, there);
        theirs.refresh();
        QCOMPARE(theirs.image(0).status(), Status::InProgress);
        QCOMPARE(theirs.image(0).boxes.at(1).label, "kiwi");
    }

    void aLabelFileThatArrivesBeforeItsRecordIsNoConflict() {
        const OneImage here;
        Project mine(here.path());
        addBox(mine, 0, "apple", left);
        const Sandbox there;
        there.copyFrom(here.path());
        Project theirs(there.path());
        addBox(mine, 0, "apple", right, "A", true);
        there.write("a.txt", here.read("a.txt"));
        theirs.indexAll();
        deliverRecords(here, there);
        theirs.refresh();
        QCOMPARE(theirs.image(0).revision, mine.image(0).revision);
        QCOMPARE(theirs.image(0).status(), Status::InProgress);
    }

    void aFreshCopyDoesNotGuessAboutOldOrMissingFiles() {
        const OneImage here;
        here.addImage("b.png");
        here.write("b.txt", leftRow);
        here.write("classes.txt", "apple\n");
        Project mine(here.path());
        mine.indexAll();
        addBox(mine, 0, "apple", left);
        addBox(mine, 0, "pear", right);
        const Sandbox there;
        there.copyFrom(here.path());
        there.write("a.txt", leftRow);
        QFile::remove(there.path("b.txt"));
        Project theirs(there.path());
        QCOMPARE(theirs.reload(0).status(), Status::Conflict);
        QVERIFY(!theirs.reload(1).usable());
        QCOMPARE(there.read("b.txt"), "<missing>");
        theirs.mark(1, Mark::Verified, "B");
        QCOMPARE(there.read("b.txt"), leftRow);
    }

    void aDatasetsOwnSplitAlwaysWins() {
        const Sandbox folder;
        folder.addScenes(11, 1);
        {
            Project project(folder.path());
            QCOMPARE(Runs::plan(project, {.model = "fvrt-detr-n"}).manifest.validation.size(), 2U);
        }
        folder.write("held.txt", "scene-1.jpg\nscene-2.jpg\nscene-3.jpg\n");
        folder.write("data.yaml", "test: held.txt\n");
        Project project(folder.path());
        const Manifest manifest = Runs::plan(project, {.model = "fvrt-detr-n"}).manifest;
        QCOMPARE(manifest.training.size() + manifest.validation.size(), 7U);

        const Sandbox unlabelledVal;
        unlabelledVal.addScenes(10);
        unlabelledVal.addImage("val/a.png");
        Project other(unlabelledVal.path());
        QCOMPARE(Runs::plan(other, {.model = "fvrt-detr-n"}).manifest.training.size(), 10U);
    }

    void randomEditsSurviveCopying() {
        const OneImage folder;
        Project project(folder.path());
        QRandomGenerator random(3);
        LabelBoxes wanted;
        for (int step = 0; step < 120; ++step) {
            const LabelBoxes before = wanted;
            const auto any = [&] {
                return wanted.begin() + random.bounded(static_cast<int>(wanted.size()));
            };
            const int action = wanted.empty() ? 0 : random.bounded(6);
            if (action < 2)
                wanted.push_back({newBoxId(), QString("c%1").arg(random.bounded(5)),
                                  left.shifted(random.bounded(100), random.bounded(50))});
            else if (action == 2)
                wanted.erase(any());
            else if (action == 3)
                any()->occluded ^= true;
            else if (action == 4)
                any()->box = left.shifted(random.bounded(100), 0);
            else
                std::ranges::shuffle(wanted, random);
            project.edit(0, BoxChange::between(before, wanted), "A");
            QVERIFY(project.image(0).boxes == wanted);
            LabelBoxes undone = wanted;
            BoxChange::between(wanted, before).applyTo(undone);
            QVERIFY(undone == before);
        }
        const Sandbox copy;
        copy.copyFrom(folder.path());
        Project reopened(copy.path());
        QVERIFY(reopened.reload(0).boxes == wanted);
        QCOMPARE(reopened.image(0).revision, project.image(0).revision);
    }

    void runsTakeFinishedImagesAndKeepTheirSplit() {
        const Sandbox folder;
        folder.addScenes(13, 3);
        Project project(folder.path());
        addBox(project, 10, "apple", left);
        project.mark(11, Mark::Verified, "A");
        const Manifest first = Runs::plan(project, {.model = "fvrt-detr-n"}).manifest;
        QCOMPARE(first.leftOut, 2); // one in progress, one never looked at
        QCOMPARE(first.training.size(), 9U);
        QCOMPARE(first.validation.size(), 2U);

        project.mark(10, Mark::Finished, "A");
        const Manifest second = Runs::plan(project, {.model = "fvrt-detr-n"}).manifest;
        QVERIFY(second.validation == first.validation);
        QCOMPARE(second.training.size(), 10U);
        QVERIFY(failureOf([&] {
                    Runs::plan(project, {.model = "fvrt-detr-n", .labels = "approved"});
                }).contains("approved"));
    }
};

QTEST_GUILESS_MAIN(TestProject)
#include "test_project.moc"
