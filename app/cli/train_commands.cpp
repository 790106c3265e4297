#include "app/cli/commands.h"

#include "dataset/jobs/hub.h"
#include "dataset/jobs/worker.h"

#include <QThread>

#include <csignal>

namespace fvrt {
namespace {

std::atomic<bool> interrupted = false;

QString prepareRun(const Arguments& arguments) {
    if (arguments.words().isEmpty())
        throw UsageError(Cli::tr("Give a project folder, or --resume RUN."));
    TrainOptions options = readOptions(arguments);
    Project project(arguments.words().first());
    const Start start = Start::find(project, options, arguments.text("from"));
    if (!start.model.empty() && !arguments.has("model"))
        options.model = start.model;
    else if (start.model.empty() && modelOf(options).frozen() && !arguments.has("model"))
        options.model = "fvrt-detr-n"; // the best from scratch

    const RunPlan plan = Runs::plan(project, options, arguments.text("out"), start);
    say(project.problems());
    if (const QString warning =
            Runs::scratchWarning(modelOf(options), plan.manifest.training.size());
        start.model.empty() && !warning.isEmpty())
        say(warning);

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

QString fetchWeights(const Published& weights) {
    if (const QString terms = Hub::terms(weights); !terms.isEmpty())
        say(terms);
    ProgressBar bar;
    return Hub::fetch(QString::fromStdString(weights.repository),
                      [&](int done, int total) {
                          bar.show(1.0 * done / total, Cli::tr("Downloading"));
                          return true;
                      })
        .value_or(QString());
}

void writeRun(const RunPlan& plan) {
    if (plan.start.published)
        fetchWeights(*plan.start.published);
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
    arguments.option(
        "from", "scratch|CHECKPOINT",
        Cli::tr("Start from a run, a weights file, or published weights in a folder or by name. By "
                "default, the model's own published weights, if it has any."));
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
