#include "app/cli/commands.h"

#include "dataset/demo/demo.h"
#include "ui/train/pr_plot.h"

#include <QJsonArray>

namespace fvrt {

Exit runDemo(Arguments& arguments) {
    arguments.flag("full",
                   Cli::tr("Also train for three minutes, evaluate, plot and pre-annotate."));
    arguments.parse(1, 1);
    const QString folder = arguments.words().first();
    ProgressBar bar;
    Demo::create(folder, [&](int done, int total) {
        return bar.count(Cli::tr("Drawing images"), done, total);
    });
    const QString closing =
        Cli::tr("Open it with: %1 %2")
            .arg(QCoreApplication::arguments().first(), QDir(folder).absolutePath());
    if (!arguments.has("full")) {
        if (arguments.json())
            print({{"project", folder}});
        else
            print(closing);
        return Exit::Done;
    }

    Project project(folder);
    const RunPlan plan = Runs::plan(project, Demo::options());
    writeRun(plan);
    if (!trainToTheEnd(plan.folder))
        return Exit::Failed;
    const RunScores scores = Runs::scores(RunFolder(toPath(plan.folder)));
    const QStringList plots = PrPlot::exportPictures(scores, plan.folder);
    std::vector<int> unlabelled;
    for (int index = 0; index < project.imageCount(); ++index)
        if (project.image(index).status() == Status::Unlabelled)
            unlabelled.push_back(index);
    const int suggestions =
        storeSuggestions(project, Runs::weightsFile(project, plan.folder), unlabelled);

    reportScores(scores, arguments.json(),
                 {{"project", folder},
                  {"run", plan.folder},
                  {"plots", QJsonArray::fromStringList(plots)},
                  {"suggestions", suggestions}});
    if (!arguments.json()) {
        print(Cli::tr("PR curves: %1").arg(plots.join(", ")));
        print(Cli::tr("Suggestions waiting on the unlabelled images: %1").arg(suggestions));
        print(closing);
    }
    return Exit::Done;
}

} // namespace fvrt
