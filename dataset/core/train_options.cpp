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

} // namespace

const std::vector<std::string>& modelNames() {
    static const std::vector<std::string> names{"fvrt-detr-n", "fvrt-detr-t", "fvrt-detr-b",
                                                "fvrt-detr-l"};
    return names;
}

const std::vector<OptionSpec>& optionTable() {
    using T = TrainOptions;
    const char* const automatic = QT_TRANSLATE_NOOP("TrainOptions", "Automatic");
    static const std::vector<OptionSpec> table{
        {"model", &T::model, QT_TRANSLATE_NOOP("TrainOptions", "Model"),
         QT_TRANSLATE_NOOP("TrainOptions", "n learns in minutes on a CPU; t, b and l are the "
                                           "paper's sizes and need far more time and data"),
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
                           "auto is bfloat16 on GPUs that have it, and otherwise float32"),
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
                    if (spec.choices.empty() ||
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
    const int gpus = static_cast<int>(namedGpus(options.device).size());
    if (options.batch > 0 && options.batch < gpus)
        throw std::invalid_argument("batch must be at least the number of GPUs");
    if (options.size % sizeStep != 0 || options.size == sizeStep)
        throw std::invalid_argument("size must be a multiple of 32, and at least 64");
}

TrainOptions resolveOptions(TrainOptions options, const std::vector<RunImage>& training, int gpus) {
    const bool small = options.model == modelNames().front();
    if (options.size == 0)
        options.size = small ? sizeForBoxes(training) : 640;
    if (options.batch == 0 && gpus > 0)
        options.batch = 8 * gpus;
    if (options.batch == 0)

        options.batch = small                            ? (options.size <= 320 ? 8 : 4)
                        : options.model == "fvrt-detr-t" ? 2
                                                         : 1;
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
