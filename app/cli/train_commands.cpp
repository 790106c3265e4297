#include "app/cli/commands.h"

#include "dataset/jobs/worker.h"

#include <QProcess>
#include <QThread>

#include <csignal>

namespace fvrt {
namespace {

std::atomic<bool> interrupted = false;

void declareOptions(Arguments& arguments) {
    for (const OptionSpec& spec : optionTable())
        arguments.option(spec.name,
                         spec.choices.empty()      ? "N"
                         : spec.choices.size() > 2 ? "NAME"
                                                   : toQt(spec.choices).join('|'),
                         QCoreApplication::translate("TrainOptions", spec.help) + '.');
}

TrainOptions readOptions(const Arguments& arguments, const QStringList& only = {}) {
    TrainOptions options;
    for (const OptionSpec& spec : optionTable()) {
        if ((!only.isEmpty() && !only.contains(spec.name)) || !arguments.has(spec.name))
            continue;
        std::visit(
            [&](auto field) {
                if constexpr (std::is_same_v<decltype(field), std::string TrainOptions::*>)
                    options.*field = arguments.text(spec.name).toStdString();
                else
                    options.*field = arguments.number(spec.name, options.*field);
            },
            spec.field);
    }
    try {
        checkOptions(options);
    } catch (const std::invalid_argument& error) {
        throw UsageError("--" + messageOf(error));
    }
    return options;
}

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

bool trainToTheEnd(const QString& runFolder) {
    Worker worker(runFolder);
    if (worker.state() != RunState::Running && worker.state() != RunState::Finished)
        worker.start();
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

    const QString folder = arguments.has("resume") ? runToResume(arguments) : prepareRun(arguments);
    if (arguments.has("prepare")) {
        if (arguments.json())
            print({{"run", folder}});
        else
            print(folder);
        return Exit::Done;
    }
    if (!trainToTheEnd(folder))
        return Exit::Failed;
    reportScores(Runs::scores(RunFolder(toPath(folder))), arguments.json(), {{"run", folder}});
    if (!arguments.json())
        print(Cli::tr("Run: %1").arg(folder));
    return Exit::Done;
}

Exit runInfo(Arguments& arguments) {
    arguments.option("model", "NAME", toQt(modelNames()).join(", "));
    arguments.option("classes", "N", Cli::tr("The number of classes; 40 by default."));
    arguments.option("size", "N", Cli::tr("The input's side; 640 by default."));
    arguments.parse(0, 0);
    arguments.required("model");
    const TrainOptions options = readOptions(arguments, {"model", "size"});
    const int classes = arguments.number("classes", 40);
    const int size = options.size > 0 ? options.size : 640;
    if (classes < 1 || classes > 10000)
        throw UsageError(Cli::tr("--classes must lie between 1 and 10000."));

    QProcess worker;
    worker.start(Worker::program(), {"--info", arguments.text("model"), "--classes",
                                     QString::number(classes), "--size", QString::number(size)});
    worker.waitForFinished(-1);
    const QByteArrayList answer = worker.readAllStandardOutput().simplified().split(' ');
    if (answer.size() != 2)
        throw Error(Cli::tr("The worker failed: %1")
                        .arg(QString::fromLocal8Bit(worker.readAllStandardError())));
    if (arguments.json())
        print({{"parameters", answer[0].toLongLong()},
               {"gflops", answer[1].toDouble()},
               {"size", size}});
    else
        printTable({{Cli::tr("Parameters"), answer[0]},
                    {Cli::tr("GFLOPs at %1 pixels").arg(size),
                     QString::number(answer[1].toDouble(), 'f', 1)}});
    return Exit::Done;
}

} // namespace fvrt
