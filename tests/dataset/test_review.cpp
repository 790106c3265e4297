#include "tests/support/sandbox.h"

#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

using enum VerdictKind;

/// An image that A has labelled and submitted. B is another annotator and S a senior.
struct Submission {
    Submission() {
        folder.addImage("a.png");
        project.emplace(folder.path());
        project->setPerson({"S", Role::Senior});
        edit("A");
        project->giveVerdict(0, Submit, "A");
    }

    void edit(const QString& by) { addBox(*project, 0, "apple", {20, 10, 80, 50}, by); }
    QString give(VerdictKind kind, const QString& by, const QString& comment = {}) {
        return failureOf([&] { project->giveVerdict(0, kind, by, comment); });
    }
    const Review& review() const { return project->image(0).review; }

    Sandbox folder;
    std::optional<Project> project;
};

} // namespace

class TestReview : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void goesThroughRoundsToApproval() {
        Submission image;
        QVERIFY(image.give(Return, "B").contains("comment"));
        QCOMPARE(image.give(Return, "B", "<b>one is missing</b>"), "");
        QVERIFY(!image.review().finished());
        image.edit("A");
        QCOMPARE(image.review().status(), Status::Returned);
        QCOMPARE(image.give(Submit, "A"), "");
        QVERIFY(image.give(Approve, "S").contains("accepted first"));
        QCOMPARE(image.give(Accept, "B"), "");
        QVERIFY(image.give(Approve, "B").contains("senior"));
        QCOMPARE(image.give(Approve, "S"), "");

        const Sandbox copy;
        copy.copyFrom(image.folder.path());
        Project reopened(copy.path());
        const Review review = reopened.reload(0).review;
        QCOMPARE(review.status(), Status::Approved);
        QCOMPARE(review.round(), 2);
        QCOMPARE(review.verdicts().at(1).comment, "<b>one is missing</b>");
        QCOMPARE(reopened.person("s").role, Role::Senior);
        QCOMPARE(Database(reopened.store().databasePath())
                     .value("SELECT group_concat(verdict || round) FROM (SELECT * FROM verdicts "
                            "ORDER BY seq)"),
                 "submit1,return1,submit2,accept2,approve2");
    }

    void nobodyReviewsTheirOwnWork() {
        Submission image;
        QVERIFY(image.give(Accept, " a ").contains("own work"));
        image.give(Return, "B", "again");
        image.give(Submit, "B");
        QVERIFY(image.give(Accept, "A").contains("own work"));
        QVERIFY(image.give(Accept, "B").contains("own work"));
    }

    void aReviewersEditIsACorrection() {
        Submission image;
        image.edit("B");
        QCOMPARE(image.review().status(), Status::Submitted);
        QCOMPARE(image.give(Accept, "B"), "");
        QCOMPARE(image.review().verdicts().back().kind, Correct);
        QCOMPARE(image.review().verdicts().back().revision, image.project->image(0).revision);
    }

    void correctingImportedLabelsIsNotOnesOwnWork() {
        const Sandbox folder;
        folder.addScenes(1);
        Project project(folder.path());
        project.giveVerdict(0, Submit, "A");
        addBox(project, 0, "apple", {1, 1, 9, 9}, "B");
        project.giveVerdict(0, Accept, "B");
        QCOMPARE(project.image(0).review.verdicts().back().kind, Correct);
    }

    void theSubmittersEditWithdrawsTheImage() {
        Submission image;
        image.edit("A");
        QCOMPARE(image.review().status(), Status::InProgress);
    }

    void anyEditReopensAnApprovedImage() {
        for (const bool outside : {false, true}) {
            Submission image;
            image.give(Accept, "B");
            image.give(Approve, "S");
            if (outside)
                image.folder.write("a.txt", "0 0.5 0.5 0.2 0.2\n");
            else
                image.edit("S");
            QCOMPARE(image.project->reload(0).status(),
                     outside ? Status::Labelled : Status::InProgress);
        }
    }

    void aVerdictNeverCoversUnseenBoxes() {
        Submission image;
        Project elsewhere(image.folder.path());
        addBox(elsewhere, 0, "pear", {1, 1, 9, 9}, "S");
        QVERIFY(image.give(Accept, "B").contains("changed elsewhere"));
    }

    void rejectedSuggestionsDoNotComeBack() {
        Submission image;
        Project& project = *image.project;
        const auto suggest = [&] {
            const std::vector<Detection> found{{0, {21, 10, 80, 50}, 0.9},
                                               {0, {100, 10, 150, 60}, 0.8},
                                               {1, {101, 10, 150, 60}, 0.7},
                                               {1, {160, 10, 190, 40}, 0.01}};
            project.record(0, "suggestions",
                           suggestionFields(suggestionsFrom(found, {"apple", "pear"}, "m")));
        };
        const QByteArray labels = image.folder.read("a.txt");
        suggest();
        QCOMPARE(project.image(0).suggestions.size(),
                 1U); // not on the box, not twice, not the faint one
        project.record(0, "rejection", suggestionFields(project.image(0).suggestions));
        suggest();
        QVERIFY(project.image(0).suggestions.empty());
        QCOMPARE(image.folder.read("a.txt"), labels);
    }
};

QTEST_GUILESS_MAIN(TestReview)
#include "test_review.moc"
