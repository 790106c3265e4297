#include "app/cli/commands.h"

#include "dataset/images/image_reader.h"
#include "dataset/jobs/figures.h"
#include "dataset/jobs/worker.h"
#include "ui/common/widgets.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace fvrt {
namespace {

/// The options that all variants share.
QStringList comparedOptions() {
    QStringList names;
    for (const OptionSpec& spec : optionTable())
        if (!QStringList{"model", "backbone", "encoder"}.contains(spec.name))
            names.append(spec.name);
    return names;
}

std::vector<TrainOptions> variantsOf(const Arguments& arguments) {
    std::vector<TrainOptions> variants;
    for (const QString& name : arguments.required("models").split(',')) {
        TrainOptions& options = variants.emplace_back(readOptions(arguments, comparedOptions()));
        try {
            options.model = modelSpec(name.trimmed().toStdString()).name;
        } catch (const std::invalid_argument& error) {
            throw UsageError(name + ": " + messageOf(error));
        }
    }
    return variants;
}

/// A run's images are those chosen for it, less any that could not be decoded.
bool sameImages(const std::vector<RunImage>& stored, const std::vector<RunImage>& chosen,
                const Project& project) {
    auto next = stored.begin();
    for (const RunImage& image : chosen) {
        if (next != stored.end() && next->source == image.source) {
            if (next++->objects != image.objects)
                return false;
            continue;
        }
        try {
            ImageReader::readForNetwork(project.root() + '/' + QString::fromStdString(image.source),
                                        64);
            return false;
        } catch (const Error&) {
            continue;
        }
    }
    return next == stored.end();
}

/// Prepares the run, or makes sure that the one already there is the same experiment.
void prepare(Project& project, const TrainOptions& options, const QString& folder,
             const Start& start) {
    const RunFolder run(toPath(folder));
    if (!std::filesystem::exists(run.manifestPath()))
        return writeRun(Runs::plan(project, options, folder, start));
    const Manifest stored = run.readManifest();
    const Manifest wanted = Runs::freeze(project, options, start);
    if (stored.options != wanted.options || stored.start != wanted.start ||
        stored.classes != wanted.classes ||
        !sameImages(stored.training, wanted.training, project) ||
        !sameImages(stored.validation, wanted.validation, project))
        throw Error(
            Cli::tr("%1 was made with other options or labels. Choose another --out.").arg(folder));
}

QJsonObject measure(const QString& folder) {
    const RunFolder run(toPath(folder));
    const Manifest manifest = run.readManifest();
    const TrainOptions& options = manifest.options;
    const QJsonObject cost =
        QJsonDocument::fromJson(
            Worker::ask(toQt(
                {"--bench", options.model, "--classes", std::to_string(manifest.classes.size()),
                 "--size", std::to_string(options.size), "--device",
                 options.device == "cpu" ? "cpu" : "auto", "--precision", options.precision})))
            .object();
    const RunScores scores = Runs::scores(run);
    QJsonObject row{
        {"model", QString::fromStdString(options.model)},
        {"start", manifest.start.empty() ? "scratch" : QString::fromStdString(manifest.start)},
        {"run", folder},
        {"on_training_images", scores.onTrainingImages}};
    for (const char* key : {"size", "parameters", "gflops", "fps", "device"})
        row[key] = cost[key];
    for (const Figure& figure : headlineFigures(scores.evaluation))
        row[figure.key] = jsonOf(figure.value);
    return row;
}

void printComparison(const QJsonArray& results) {
    QList<QStringList> rows{{Cli::tr("Model"), Cli::tr("Start"), Cli::tr("Size"),
                             Cli::tr("Params, M"), Cli::tr("GFLOPs"), Cli::tr("FPS"),
                             Cli::tr("Precision"), Cli::tr("Recall"), Cli::tr("mAP"),
                             Cli::tr("mAP50"), Cli::tr("mAP75"), Cli::tr("Small"),
                             Cli::tr("Medium"), Cli::tr("Large")}};
    for (const auto& entry : results) {
        const QJsonObject result = entry.toObject();
        QStringList cells{result["model"].toString(),
                          result["start"] == "scratch" ? Cli::tr("scratch") : Cli::tr("weights"),
                          QString::number(result["size"].toInt()),
                          rounded(result["parameters"].toDouble() / 1e6),
                          rounded(result["gflops"]),
                          rounded(result["fps"])};
        for (const char* key : {"precision", "recall", "map", "map50", "map75", "map_small",
                                "map_medium", "map_large"})
            cells.append(figureText(result[key].isNull() ? std::nullopt
                                                         : std::optional(result[key].toDouble())));
        rows.append(cells);
    }
    printTable(rows);
    print(
        Cli::tr("FPS is for one image at a time on: %1.").arg(results.at(0)["device"].toString()));
}

} // namespace

Exit runCompare(Arguments& arguments) {
    arguments.option("models", "A,B,...", Cli::tr("Model names, or pairs such as mamba-t+pa-fpn."));
    arguments.option("out", "FOLDER",
                     Cli::tr("Holds a run for each. Repeat the command to go on after a stop."));
    arguments.option("from", "scratch|CHECKPOINT",
                     Cli::tr("The start of every run; by default each model's own."));
    declareOptions(arguments, comparedOptions());
    arguments.parse(1, 1);
    const std::vector<TrainOptions> variants = variantsOf(arguments);
    const QDir out(arguments.required("out"));

    // All are frozen before the first trains, so that all see the same labels.
    QStringList folders;
    {
        Project project(arguments.words().first());
        std::vector<Start> starts;
        starts.reserve(variants.size());
        for (const TrainOptions& options : variants)
            starts.emplace_back(Start::find(project, options, arguments.text("from")))
                .requireSuits(modelOf(options));
        for (size_t i = 0; i < variants.size(); ++i) {
            folders.append(out.absoluteFilePath(QString::fromStdString(variants[i].model)));
            prepare(project, variants[i], folders.back(), starts[i]);
        }
        say(project.problems());
    }
    QJsonArray results;
    for (const QString& folder : std::as_const(folders)) {
        say(Cli::tr("Training %1").arg(QFileInfo(folder).fileName()));
        if (!trainToTheEnd(folder))
            return Exit::Failed;
        results.append(measure(folder));
    }
    if (results.at(0)["on_training_images"].toBool())
        say(Cli::tr("The models were trained on these images, so the figures flatter them."));
    if (arguments.json())
        print({{"results", results}});
    else
        printComparison(results);
    return Exit::Done;
}

} // namespace fvrt
