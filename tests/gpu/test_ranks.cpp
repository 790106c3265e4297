// Trains with two ranks on the simulated device, whose sums travel through the ranks' store.
#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"
#include "model/device/gpu.h"
#include "model/train/learner.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

#include <QProcess>
#include <QTcpServer>

#include <csignal>
#include <future>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr int minutes = 60 * 1000;

int freePort() {
    QTcpServer server;
    server.listen(QHostAddress::LocalHost);
    return server.serverPort();
}

QString prepare(const Sandbox& folder, int epochs, const std::string& device) {
    Project project(folder.path());
    const RunPlan plan = Runs::plan(project, {.model = "fvrt-detr-n",
                                              .epochs = epochs,
                                              .size = 64,
                                              .batch = 2,
                                              .queries = 10,
                                              .device = device});
    Runs::write(plan, [](int, int) { return true; });
    return plan.folder;
}

RunState stateOf(Worker& worker) {
    worker.refresh();
    return worker.state();
}

/// Starts a rank as `torchrun --no-python` does.
std::unique_ptr<QProcess> startRank(const QString& run, int rank, int port) {
    auto process = std::make_unique<QProcess>();
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const auto& [name, value] : {std::pair{"RANK", rank},
                                      {"WORLD_SIZE", 2},
                                      {"LOCAL_RANK", 0},
                                      {"LOCAL_WORLD_SIZE", 1},
                                      {"MASTER_PORT", port},
                                      {"TORCHELASTIC_RUN_ID", 1}})
        environment.insert(name, QString::number(value));
    environment.insert("MASTER_ADDR", "127.0.0.1");
    process->setProcessEnvironment(environment);
    process->start(Worker::program(), {run});
    return process;
}

} // namespace

class TestRanks : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase() {
        load_gpu();
        simulateGpus(true);
    }

    void twoRanksEqualOneProcessOnTheJoinedBatch() {
        Lesson lesson{
            {"fvrt-detr-n", {"apple", "pear"}, 64, 10}, recipe_for("fvrt-detr-n"), 1e-3, 3};
        lesson.recipe.frozen_norms = true;
        lesson.recipe.clip_norm = 1e9; // which would hide a wrong scale
        // Unequal shares, with unequal numbers of boxes.
        const Batch batch{
            at::randint(256, {3, 64, 64, 3}, at::kByte),
            {{{0, {0.1, 0.1, 0.5, 0.6}}, {1, {0.5, 0.4, 0.9, 0.8}}, {1, {0.2, 0.6, 0.4, 0.9}}},
             {},
             {{1, {0.3, 0.3, 0.7, 0.8}}}}};
        const auto learn = [&](Learner& learner, int64_t begin, int64_t end) {
            learner.update({batch.pixels.slice(0, begin, end),
                            Targets(batch.targets.begin() + begin, batch.targets.begin() + end)},
                           0, 0.5);
        };
        Team alone;
        Learner single(lesson, {}, alone, 1);
        learn(single, 0, 3);

        const int port = freePort();
        const auto lost = [](const std::string& reason) { qFatal("%s", reason.c_str()); };
        Team first({.rank = 0, .ranks = 2, .host = "127.0.0.1", .port = port, .serves = true},
                   lost);
        Team second({.rank = 1, .ranks = 2, .host = "127.0.0.1", .port = port}, lost);
        first.connect("");
        second.connect("");
        Learner leader(lesson, {}, first, 1);
        Learner follower(lesson, {}, second, 1);
        std::future<void> other = std::async(std::launch::async, [&] {
            learn(follower, 1, 3);
            second.receive();
        });
        learn(leader, 0, 1);
        first.give(std::nullopt);
        other.get();

        VERIFY_CLOSE(at::tensor(leader.take_losses(true)), at::tensor(single.take_losses(true)),
                     1e-5);
        VERIFY_CLOSE(leader.gradients().whole(), single.gradients().whole(), 1e-5);
        QCOMPARE_GE(leader.gradients().sent_early(), 4U);
        const NamedTensors expected = single.training_state();
        const NamedTensors copy = follower.training_state();
        for (const auto& [name, tensor] : leader.training_state()) {
            QVERIFY2(tensor.equal(copy.at(name)), name.c_str());
            // AdamW's first step has full size even where a gradient is only rounding noise.
            QVERIFY2((tensor - expected.at(name)).abs().mean().item<double>() <
                         1e-4 * (1 + tensor.abs().mean().item<double>()),
                     name.c_str());
        }
    }

    void aKilledRankEndsTheRunWithAReasonAndACheckpoint() {
        const Sandbox folder;
        folder.addScenes(4);
        const QString run = prepare(folder, 15, "0,1");
        Worker worker(run);
        worker.start();
        QTRY_VERIFY_WITH_TIMEOUT(
            stateOf(worker) != RunState::Running || !worker.log().scores().empty(), 2 * minutes);
        QCOMPARE(worker.log().started().message, "2 × Simulated, bfloat16");
        QCOMPARE(workersOf(run).size(), 2);
        ::kill(workersOf(run).last(), SIGKILL);
        QTRY_COMPARE_WITH_TIMEOUT(stateOf(worker), RunState::Failed, minutes);
        QVERIFY2(worker.reason().startsWith("Rank 1 of 2 was killed"), qPrintable(worker.reason()));

        worker.start("cpu");
        QTRY_COMPARE_WITH_TIMEOUT(stateOf(worker), RunState::Finished, minutes);
        QCOMPARE(worker.log().started().message, "CPU");
        QCOMPARE_GT(worker.log().started().step, 0);
        QCOMPARE(worker.log().latest().step, 30);
    }

    void aRefusedRankGivesItsReason() {
        const Sandbox folder;
        folder.addScenes(2);
        const QString run = prepare(folder, 1, "0,3");
        Worker worker(run);
        worker.start();
        QTRY_COMPARE_WITH_TIMEOUT(stateOf(worker), RunState::Failed, minutes);
        QVERIFY2(worker.reason().startsWith("Rank 1 failed. GPU 3 (Faulty)"),
                 qPrintable(worker.reason()));
        QTRY_VERIFY(workersOf(run).isEmpty());
    }

    /// The second machine's copy has no checkpoint, so it must get the first's weights.
    void ranksOnTwoMachinesResumeACpusCheckpoint() {
        const Sandbox folder;
        folder.addScenes(2);
        const QString run = prepare(folder, 2, "auto");
        const Sandbox copy;
        copy.copyFrom(run);
        folder.write(QDir(folder.path()).relativeFilePath(run) + "/stop", {});
        Worker::ask({run, "--device", "cpu"});
        const auto before = copy.snapshot();

        const int port = freePort();
        for (const auto& rank : {startRank(run, 0, port), startRank(copy.path(), 1, port)}) {
            QVERIFY(rank->waitForFinished(2 * minutes));
            QVERIFY2(rank->exitCode() == 0, rank->readAllStandardError());
        }
        Worker worker(run);
        QCOMPARE(worker.state(), RunState::Finished);
        QCOMPARE(worker.log().started().message, "2 × Simulated, bfloat16");
        QCOMPARE(worker.log().latest().step, 2);
        QCOMPARE(copy.snapshot(), before);
    }
};

QTEST_GUILESS_MAIN(TestRanks)
#include "test_ranks.moc"
