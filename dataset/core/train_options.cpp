#include "dataset/core/train_options.h"

#include "dataset/core/devices.h"
#include "dataset/core/run_folder.h"

#include <cmath>
#include <sstream>
#include <stdexcept>

// Marks text for Qt's translation tools without depending on Qt.
#define QT_TRANSLATE_NOOP(context, text) text

namespace fvrt {
namespace {

constexpr int sizeStep = 32;

/// The smallest size from 256 to 512 at which the median box is 28 pixels a side.
int sizeForBoxes(const std::vector<RunImage>& images) {
    std::vector<double> sides;
    for (const RunImage& image : images)
        for (const Object& object : image.objects)
            sides.push_back(std::sqrt(object.box.area() / image.width / image.height));
    if (sides.empty())
        return 256;
    const auto median = sides.begin() + std::ssize(sides) / 2;
    std::nth_element(sides.begin(), median, sides.end());
    const double wanted = std::clamp(28 / *median, 256.0, 512.0);
    return static_cast<int>(std::ceil(wanted / sizeStep)) * sizeStep;
}

std::vector<std::string> withOwn(std::vector<std::string> names) {
    names.insert(names.begin(), "own");
    return names;
}

/// The paper's Table 1, for whatever was left to be chosen.
void fillInFromThePaper(TrainOptions& options) {
    const TrainOptions usual;
    const auto fill = [&](auto field, auto value) {
        if (options.*field == usual.*field)
            options.*field = value;
    };
    fill(&TrainOptions::size, 640);
    fill(&TrainOptions::batch, 8);
    fill(&TrainOptions::learningRate, 1e-4);
    if (options.minutes == 0)
        fill(&TrainOptions::epochs, 200);
}

} // namespace

TrainOptions defaultsOf(const std::string& recipe) {
    return recipe == "paper" ? TrainOptions{.mosaic = 1, .mixup = 0.5, .recipe = recipe}
                             : TrainOptions();
}

ModelSpec modelOf(const TrainOptions& options) {
    ModelSpec own = modelSpec(options.model);
    if (options.backbone == "own" && options.encoder == "own")
        return own;
    if (own.small() && (options.backbone == "own" || options.encoder == "own"))
        throw std::invalid_argument("backbone and encoder must both be given, since the parts of " +
                                    own.name + " combine with no others");
    return modelSpec((options.backbone == "own" ? own.backbone : options.backbone) + '+' +
                     (options.encoder == "own" ? own.encoder : options.encoder));
}

const std::vector<OptionSpec>& optionTable() {
    using T = TrainOptions;
    const char* const automatic = QT_TRANSLATE_NOOP("TrainOptions", "Automatic");
    static const std::vector<OptionSpec> table{
        {"model", &T::model, QT_TRANSLATE_NOOP("TrainOptions", "Model"),
         QT_TRANSLATE_NOOP("TrainOptions", "The first three learn in minutes on a CPU; "
                                           "the others are the paper's, and want a GPU"),
         nullptr, 0, 1, false, modelNames()},
        {"minutes", &T::minutes, QT_TRANSLATE_NOOP("TrainOptions", "Minutes"),
         QT_TRANSLATE_NOOP("TrainOptions", "Time budget; the schedule is fitted to it"),
         QT_TRANSLATE_NOOP("TrainOptions", "No limit"), 100000, 1},
        {"epochs", &T::epochs, QT_TRANSLATE_NOOP("TrainOptions", "Epochs"),
         QT_TRANSLATE_NOOP("TrainOptions", "Passes over the training images"), automatic, 100000,
         10},
        {"size", &T::size, QT_TRANSLATE_NOOP("TrainOptions", "Image size"),
         QT_TRANSLATE_NOOP("TrainOptions", "Side of the network's input, a multiple of 32"),
         automatic, 2048, sizeStep},
        {"labels", &T::labels, QT_TRANSLATE_NOOP("TrainOptions", "Train on"),
         QT_TRANSLATE_NOOP("TrainOptions", "Every finished image, or only approved ones"), nullptr,
         0, 1, false, std::vector<std::string>{"finished", "approved"}},
        {"device", &T::device, QT_TRANSLATE_NOOP("TrainOptions", "Device"),
         QT_TRANSLATE_NOOP(
             "TrainOptions",
             "auto (a GPU if there is one), cpu, or GPU numbers such as 0 or 0,1,2,3")},
        {"recipe", &T::recipe, QT_TRANSLATE_NOOP("TrainOptions", "Recipe"),
         QT_TRANSLATE_NOOP("TrainOptions",
                           "The default suits the data; the paper's needs thousands of images"),
         nullptr, 0, 1, true, std::vector<std::string>{"default", "paper"}},
        {"backbone", &T::backbone, QT_TRANSLATE_NOOP("TrainOptions", "Backbone"),
         QT_TRANSLATE_NOOP(
             "TrainOptions",
             "Replaces the model's own: mamba-t, -b, -l, or resnet-18, -34, -50, -101"),
         nullptr, 0, 1, true, withOwn(backboneNames())},
        {"encoder", &T::encoder, QT_TRANSLATE_NOOP("TrainOptions", "Encoder"),
         QT_TRANSLATE_NOOP("TrainOptions",
                           "Replaces the model's own: mdff, pa-fpn, bi-fpn, hs-fpn or hybrid"),
         nullptr, 0, 1, true, withOwn(encoderNames())},
        {"batch", &T::batch, QT_TRANSLATE_NOOP("TrainOptions", "Batch size"),
         QT_TRANSLATE_NOOP("TrainOptions", "Images in each update, over all GPUs"), automatic, 1024,
         1, true},
        {"queries", &T::queries, QT_TRANSLATE_NOOP("TrainOptions", "Queries"),
         QT_TRANSLATE_NOOP("TrainOptions", "The most objects the model can find in one image"),
         automatic, 3000, 50, true},
        {"lr", &T::learningRate, QT_TRANSLATE_NOOP("TrainOptions", "Learning rate"),
         QT_TRANSLATE_NOOP("TrainOptions", "AdamW's peak learning rate"), automatic, 0.1, 0.0001,
         true},
        {"mosaic", &T::mosaic, QT_TRANSLATE_NOOP("TrainOptions", "Mosaic"),
         QT_TRANSLATE_NOOP("TrainOptions", "Share of samples tiled from four images"), nullptr, 1,
         0.1, true},
        {"mixup", &T::mixup, QT_TRANSLATE_NOOP("TrainOptions", "Mixup"),
         QT_TRANSLATE_NOOP("TrainOptions", "Share of samples blended with another"), nullptr, 1,
         0.1, true},
        {"seed", &T::seed, QT_TRANSLATE_NOOP("TrainOptions", "Seed"),
         QT_TRANSLATE_NOOP("TrainOptions", "Fixes the initial weights and the augmentation"),
         nullptr, 2147483647, 1, true},
        {"threads", &T::threads, QT_TRANSLATE_NOOP("TrainOptions", "Threads"),
         QT_TRANSLATE_NOOP("TrainOptions", "Processor cores to use"),
         QT_TRANSLATE_NOOP("TrainOptions", "All"), 1024, 1, true},
        {"precision", &T::precision, QT_TRANSLATE_NOOP("TrainOptions", "Precision"),
         QT_TRANSLATE_NOOP("TrainOptions",
                           "auto is bfloat16 where the device has it; a CPU trains in float32"),
         nullptr, 0, 1, true, std::vector<std::string>{"auto", "float32"}},
    };
    return table;
}

void checkOptions(const TrainOptions& options) {
    for (const OptionSpec& spec : optionTable()) {
        std::ostringstream rule;
        std::visit(
            [&](auto field) {
                const auto& value = options.*field;
                if constexpr (std::is_same_v<decltype(field), std::string TrainOptions::*>) {
                    if (field == &TrainOptions::model || spec.choices.empty() ||
                        std::ranges::find(spec.choices, value) != spec.choices.end())
                        return;
                    rule << " must be one of:";
                    for (const std::string& choice : spec.choices)
                        rule << ' ' << choice;
                } else if (!(value >= 0 && value <= spec.maximum)) {
                    rule << " must lie between 0 and " << spec.maximum;
                }
            },
            spec.field);
        if (!rule.view().empty())
            throw std::invalid_argument(spec.name + rule.str());
    }
    modelOf(options);
    const int gpus = static_cast<int>(namedGpus(options.device).size());
    if (options.batch > 0 && options.batch < gpus)
        throw std::invalid_argument("batch must be at least the number of GPUs");
    if (options.size % sizeStep != 0 || options.size == sizeStep)
        throw std::invalid_argument("size must be a multiple of 32, and at least 64");
}

TrainOptions resolveOptions(TrainOptions options, const std::vector<RunImage>& training, int gpus) {
    const ModelSpec model = modelOf(options);
    const bool small = model.small();
    const bool light = model.backbone == "mamba-t" || model.backbone == "resnet-18" ||
                       model.backbone == "resnet-34";
    options.model = model.name;
    options.backbone = options.encoder = "own";
    if (options.recipe == "paper")
        fillInFromThePaper(options);
    if (options.size == 0)
        options.size = small ? sizeForBoxes(training) : 640;
    if (options.batch == 0 && gpus > 0)
        options.batch = 8 * gpus;
    if (options.batch == 0)

        options.batch = small ? (options.size <= 320 ? 8 : 4) : light ? 2 : 1;
    if (options.queries == 0) {
        std::size_t densest = 0;
        for (const RunImage& image : training)
            densest = std::max(densest, image.objects.size());
        const auto roomy = static_cast<int>((densest * 6 / 5 + 49) / 50 * 50);
        options.queries = std::clamp(roomy, small ? 100 : 300, 3000);
    }
    if (options.learningRate == 0)
        options.learningRate = small ? 1e-3 : 2e-4;
    if (options.epochs == 0 && options.minutes == 0) {
        constexpr int leastUpdates = 600;
        const int images = std::max(static_cast<int>(training.size()), options.batch);
        options.epochs = std::max(small ? 80 : 200, leastUpdates * options.batch / images);
    }
    return options;
}

} // namespace fvrt
