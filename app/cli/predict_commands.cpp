#include "app/cli/commands.h"

#include "dataset/formats/text_file.h"
#include "dataset/jobs/coco_export.h"
#include "dataset/jobs/figures.h"
#include "dataset/jobs/hub.h"
#include "dataset/jobs/predictor.h"
#include "ui/common/widgets.h"
#include "ui/train/pr_plot.h"

#include <QJsonArray>

namespace fvrt {
namespace {

using Found = std::function<void(int position, const std::vector<Detection>&)>;

/// Published weights also go by their repository's name, or by their model's.
QString weightsOf(const Project& project, const QString& model) {
    for (const Published& weights : publishedWeights())
        if (!QFileInfo::exists(model) && !modelSpec(weights.model).small() &&
            toQt({weights.model, weights.repository}).contains(model))
            return fetchWeights(weights);
    return Runs::weightsFile(project, model);
}

/// Calls `take` for each image that can be decoded, and says which cannot.
void predictEach(const Project& project, Predictor& predictor, const std::vector<int>& images,
                 const Found& take) {
    if (!predictor.notice().isEmpty())
        say(predictor.notice());
    QStringList files;
    for (const int index : images)
        files.append(project.imageFile(index));
    ProgressBar bar;
    predictor.predict(files, [&](const Predictor::Result& result) {
        if (result.fault.isEmpty())
            take(result.position, result.detections);
        else
            say(project.image(images[result.position]).path + ": " + result.fault);
        return bar.count(Cli::tr("Predicting"), result.position + 1,
                         static_cast<int>(files.size()));
    });
}

std::vector<int> indexesOf(const std::vector<CocoImage>& images) {
    if (images.empty())
        throw Error(Cli::tr("The project has no such images."));
    std::vector<int> indexes;
    indexes.reserve(images.size());
    for (const CocoImage& image : images)
        indexes.push_back(image.id - 1);
    return indexes;
}

/// The images that could be decoded, with detections numbered by the project's classes.
std::vector<CocoImage> detect(const Project& project, const QString& weightsFile,
                              const std::vector<CocoImage>& images, const QStringList& device) {
    Predictor predictor(weightsFile, device);
    const QStringList classes =
        project.classes().isEmpty() ? predictor.classes() : project.classes();
    if (project.classes().isEmpty())
        say(Cli::tr("The project has no classes, so category ids count through the model's: %1")
                .arg(classes.join(", ")));
    std::vector<int> numbers;
    for (const QString& name : predictor.classes()) {
        numbers.push_back(static_cast<int>(classes.indexOf(name)));
        if (numbers.back() < 0)
            say(Cli::tr("The project has no class “%1”; the model's boxes of it are left out.")
                    .arg(name));
    }
    std::vector<CocoImage> done;
    predictEach(project, predictor, indexesOf(images), [&](int position, const auto& detections) {
        CocoImage& image = done.emplace_back(images[position]);
        for (const auto& [label, box, score] : detections)
            if (numbers.at(label) >= 0)
                image.detections.push_back({numbers[label], box, score});
    });
    return done;
}

bool trainedOnAny(const QString& weightsFile, const std::vector<CocoImage>& images) {
    const RunFolder run(toPath(folderOf(weightsFile)));
    if (!std::filesystem::exists(run.manifestPath()))
        return false;
    QSet<QString> trained;
    for (const RunImage& image : run.readManifest().training)
        trained.insert(QString::fromStdString(image.source));
    return std::ranges::any_of(
        images, [&](const CocoImage& image) { return trained.contains(image.file); });
}

RunScores scoreProject(const Arguments& arguments) {
    const QString model = arguments.required("model");
    const Subset asked = arguments.subset();
    const QStringList device = deviceWords(arguments);
    Project project(arguments.words().first(), Access::ReadOnly);
    const QString weights = weightsOf(project, model);
    std::vector<CocoImage> images =
        cocoImages(project, asked == Subset::None ? Subset::Val : asked, Images::Finished);
    if (images.empty() && asked == Subset::None)
        images = cocoImages(project, asked, Images::Finished);
    say(project.problems());
    if (project.classes().isEmpty())
        throw Error(Cli::tr("The project has no labels to score against."));

    std::vector<ScoredImage> scored;
    for (const CocoImage& image : detect(project, weights, images, device))
        scored.push_back({truthsOf(objectsOf(image.boxes, project.classes())), image.detections});
    return {project.classes(), evaluate(scored, static_cast<int>(project.classes().size())),
            trainedOnAny(weights, images)};
}

RunScores scoreFiles(const Arguments& arguments) {
    const QString truth = arguments.required("truth");
    const Coco::Scored files = Coco::read(truth, arguments.required("detections"));
    return {files.classes, evaluate(files.images, static_cast<int>(files.classes.size()))};
}

} // namespace

int storeSuggestions(Project& project, const QString& weightsFile, const std::vector<int>& images,
                     const QStringList& device) {
    Predictor predictor(weightsFile, device);
    const QString model = Runs::modelTitle(weightsFile);
    int shown = 0;
    predictEach(project, predictor, images, [&](int position, const auto& detections) {
        project.record(images[position], "suggestions",
                       suggestionFields(suggestionsFrom(detections, predictor.classes(), model)));
        for (const Suggestion& suggestion : project.image(images[position]).suggestions)
            shown += suggestion.score >= defaultSuggestionScore ? 1 : 0;
    });
    return shown;
}

void reportScores(const RunScores& scores, bool json, QJsonObject more) {
    const Evaluation& evaluation = scores.evaluation;
    if (scores.onTrainingImages)
        say(Cli::tr("The model was trained on some of these images, so the figures flatter it."));
    QList<QStringList> figures;
    for (const Figure& figure : headlineFigures(evaluation)) {
        more[figure.key] = jsonOf(figure.value);
        figures.append({figure.title, figureText(figure.value)});
    }
    QJsonArray classes;
    QList<QStringList> rows{{Cli::tr("Class"), Cli::tr("Boxes"), Cli::tr("AP50"), Cli::tr("AP")}};
    for (int label = 0; label < scores.classes.size(); ++label) {
        const int boxes = evaluation.truths(Scale::All, label);
        const std::optional<double> ap = evaluation.averagePrecision(Scale::All, {}, label);
        const std::optional<double> ap50 = evaluation.averagePrecision(Scale::All, iou50, label);
        classes.append(QJsonObject{{"name", scores.classes[label]},
                                   {"boxes", boxes},
                                   {"ap", jsonOf(ap)},
                                   {"ap50", jsonOf(ap50)}});
        rows.append(
            {scores.classes[label], QString::number(boxes), figureText(ap50), figureText(ap)});
    }
    if (json) {
        more["classes"] = classes;
        more["confidence"] = evaluation.confidence;
        more["images"] = evaluation.images;
        more["on_training_images"] = scores.onTrainingImages;
        return print(more);
    }
    printTable(rows);
    print(QString());
    printTable(figures);
    print(scoringTerms(evaluation));
}

Exit runPredict(Arguments& arguments) {
    arguments.option("model", "RUN|CHECKPOINT|NAME",
                     Cli::tr("A run, a weights file, or a published RT-DETR such as rt-detr-r18."));
    arguments.option("out", "FILE", Cli::tr("Write COCO results instead of storing suggestions."));
    arguments.subsetOption();
    arguments.flag("finished",
                   Cli::tr("Only finished images, which are those that export writes."));
    declareDevice(arguments);
    arguments.parse(1, 1);
    const QString model = arguments.required("model");
    const Subset subset = arguments.subset();
    const QStringList device = deviceWords(arguments);

    const bool toFile = arguments.has("out");
    Project project(arguments.words().first(), toFile ? Access::ReadOnly : Access::ReadWrite);
    const QString weights = weightsOf(project, model);
    std::vector<CocoImage> images =
        cocoImages(project, subset, arguments.has("finished") ? Images::Finished : Images::All);
    int boxes = 0;
    if (toFile) {
        images = detect(project, weights, images, device);
        writeFile(arguments.text("out"), Coco::results(images));
        for (const CocoImage& image : images)
            boxes += static_cast<int>(image.detections.size());
    } else {
        boxes = storeSuggestions(project, weights, indexesOf(images), device);
    }
    if (arguments.json())
        print({{"images", static_cast<int>(images.size())},
               {toFile ? "detections" : "suggestions", boxes}});
    else
        print((toFile ? Cli::tr("Images: %1. Detections written: %2.")
                      : Cli::tr("Images: %1. Suggestions waiting: %2."))
                  .arg(images.size())
                  .arg(boxes));
    return Exit::Done;
}

Exit runEval(Arguments& arguments) {
    arguments.option("model", "RUN|CHECKPOINT", Cli::tr("Score it on DIR's validation images."));
    arguments.subsetOption();
    arguments.option("truth", "FILE", Cli::tr("True boxes as COCO JSON, instead of DIR."));
    arguments.option("detections", "FILE", Cli::tr("COCO results to score against --truth."));
    arguments.option("plots", "FOLDER", Cli::tr("Also write the PR curves there, as PNG."));
    declareDevice(arguments);
    arguments.parse(0, 1);
    if (arguments.words().isEmpty() != arguments.has("truth"))
        throw UsageError(Cli::tr("Give either DIR and --model, or --truth and --detections."));
    const RunScores scores =
        arguments.has("truth") ? scoreFiles(arguments) : scoreProject(arguments);
    if (arguments.has("plots"))
        PrPlot::exportPictures(scores, arguments.text("plots"));
    reportScores(scores, arguments.json());
    return Exit::Done;
}

} // namespace fvrt
