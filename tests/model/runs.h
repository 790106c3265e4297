#pragma once

#include "dataset/core/run_events.h"
#include "dataset/jobs/runs.h"
#include "model/train/checkpoint.h"
#include "model/train/trainer.h"
#include "tests/support/sandbox.h"

#include <QTest>

namespace fvrt::test {

inline RunFolder prepare(const Sandbox& folder, const TrainOptions& options,
                         const QString& from = "scratch") {
    Project project(folder.path());
    const RunPlan plan = Runs::plan(project, options, {}, Start::find(project, options, from));
    Runs::write(plan, [](int, int) { return true; });
    return RunFolder(toPath(plan.folder));
}

inline RunFollower trainFor(const RunFolder& run, int mostSteps = std::numeric_limits<int>::max()) {
    int steps = 0;
    Team team;
    train(run, {}, team, [&] { return steps++ >= mostSteps; });
    RunFollower log(run);
    log.refresh();
    return log;
}

/// `folder` holds six finished images.
inline void verifyResuming(const Sandbox& folder, const char* model, const QString& from) {
    const TrainOptions options{.model = model,
                               .epochs = 4,
                               .size = 64,
                               .batch = 4,
                               .queries = 20,
                               .mixup = 0.5,
                               .threads = 2};
    const RunFolder whole = prepare(folder, options, from);
    const RunFolder broken = prepare(folder, options, from);
    QCOMPARE(trainFor(whole).state(), RunState::Finished);
    QCOMPARE(trainFor(broken, 2).state(), RunState::Stopped);
    QCOMPARE(trainFor(broken).latest().step, 5);
    const NamedTensors expected = read_safetensors(whole.checkpointPath()).tensors;
    for (const auto& [name, tensor] : read_safetensors(broken.checkpointPath()).tensors)
        QVERIFY2(tensor.equal(expected.at(name)), name.c_str());
}

} // namespace fvrt::test
