#include "app/cli/commands.h"

#include "dataset/jobs/worker.h"

#include <QThread>

#include <csignal>

namespace fvrt {
namespace {

std::atomic<bool> interrupted = false;

QString prepareRun(const Arguments& arguments) {
    if (arguments.words().isEmpty())
        throw UsageError(Cli::tr("Give a project folder, or --resume RUN."));
    const TrainOptions options = readOptions(arguments);
    Project project(arguments.words().first());
    const QString from = arguments.text("from");
    const RunPlan plan = Runs::plan(
        project, options, arguments.text("out"),
        from.isEmpty() || from == "scratch" ? QString() : Runs::weightsFile(project, from));
    say(project.problems());
    writeRun(plan);
    return plan.folder;
}

QString runToResume(const Arguments& arguments) {
    QStringList fixed{"out", "from", "prepare"};
    for (const OptionSpec& spec : optionTable())
        fixed.append(spec.name);
    fixed.removeOne("device");
    for (const QString& name : std::as_const(fixed))
        if (arguments.has(name))
            throw UsageError(Cli::tr("A resumed run keeps its options; leave out --%1.").arg(name));
    const RunFolder run(toPath(arguments.required("resume")));
    say(Runs::describe(run.readManifest()));
    return arguments.text("resume");
}

} // namespace

void writeRun(const RunPlan& plan) {
    ProgressBar bar;
    const auto skipped = Runs::write(plan, [&](int done, int total) {
        return bar.count(Cli::tr("Preparing images"), done, total);
    });
    say(skipped.value_or(std::vector<Problem>()));
    say(Runs::describe(RunFolder(toPath(plan.folder)).readManifest()));
}

bool trainToTheEnd(const QString& runFolder, const QString& device) {
    Worker worker(runFolder);
    if (worker.state() != RunState::Running && worker.state() != RunState::Finished)
        worker.start(device);
    for (const int number : {SIGINT, SIGTERM})
        std::signal(number, [](int caught) {
            interrupted = true;
            std::signal(caught, SIG_DFL);
        });
    ProgressBar bar;
    for (size_t noticesSaid = 0; worker.state() == RunState::Running; worker.refresh()) {
        if (interrupted.exchange(false))
            worker.stop();
        while (noticesSaid < worker.log().notices().size())
            say(QString::fromStdString(worker.log().notices()[noticesSaid++]));
        bar.show(worker.log().latest().progress, worker.summary());
        QThread::msleep(100);
    }
    for (const int number : {SIGINT, SIGTERM})
        std::signal(number, SIG_DFL);
    if (!worker.reason().isEmpty())
        throw Error(worker.reason());
    say(worker.summary());
    if (worker.state() == RunState::Stopped)
        say(Cli::tr("To go on: fvrt train --resume %1").arg(runFolder));
    return worker.state() == RunState::Finished;
}

Exit runTrain(Arguments& arguments) {
    arguments.option("out", "RUN",
                     Cli::tr("A new folder for the run; by default one in the project."));
    arguments.option("from", "scratch|CHECKPOINT",
                     Cli::tr("Start from a run or a weights file of the same model."));
    arguments.option("resume", "RUN",
                     Cli::tr("Go on with a stopped run, or follow one that is training."));
    arguments.flag("prepare", Cli::tr("Only write the run folder, for fvrt-worker to train."));
    declareOptions(arguments);
    arguments.parse(0, 1);

    readOptions(arguments, {"device"});
    const QString folder = arguments.has("resume") ? runToResume(arguments) : prepareRun(arguments);
    if (arguments.has("prepare")) {
        if (arguments.json())
            print({{"run", folder}});
        else
            print(folder);
        return Exit::Done;
    }
    if (!trainToTheEnd(folder, arguments.text("device")))
        return Exit::Failed;
    reportScores(Runs::scores(RunFolder(toPath(folder))), arguments.json(), {{"run", folder}});
    if (!arguments.json())
        print(Cli::tr("Run: %1").arg(folder));
    return Exit::Done;
}

} // namespace fvrt
