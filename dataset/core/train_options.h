#pragma once

#include "dataset/core/models.h"

#include <string>
#include <variant>
#include <vector>

namespace fvrt {

struct RunImage;

/// Where a zero stands for "choose from the data", resolveOptions() does so.
struct TrainOptions {
    std::string model = modelNames().front();
    double minutes = 0;
    int epochs = 0;
    int size = 0;
    std::string labels = "finished";
    int batch = 0;
    int queries = 0;
    double learningRate = 0;
    double mosaic = 0.5;
    double mixup = 0;
    int seed = 0;
    int threads = 0;
    std::string device = "auto";
    std::string precision = "auto";
    std::string recipe = "default";
    std::string backbone = "own"; ///< these two replace the model's own parts
    std::string encoder = "own";

    bool operator==(const TrainOptions&) const = default;
};

/// One row of the table that feeds the flags, the form and the manifest.
struct OptionSpec {
    const char* name; ///< the flag without its dashes, and the manifest's key
    std::variant<int TrainOptions::*, double TrainOptions::*, std::string TrainOptions::*> field;
    // Visible text, translated in the context "TrainOptions".
    const char* label;
    const char* help;
    const char* zeroMeans = nullptr;
    double maximum = 0; ///< numbers run from 0 to this
    double step = 1;
    bool advanced = false;
    std::vector<std::string> choices = {}; ///< none for the device, which namedGpus() reads
};

const std::vector<OptionSpec>& optionTable();

/// The options that go with a recipe until the user changes them.
TrainOptions defaultsOf(const std::string& recipe);
/// The model with its parts replaced as `options` ask. Throws std::invalid_argument.
ModelSpec modelOf(const TrainOptions& options);

/// Throws std::invalid_argument naming the first option that is out of range.
void checkOptions(const TrainOptions& options);

/// Folds backbone and encoder into the model's name, and fills in size, batch, queries, learning
/// rate and length for the training images at hand and for a number of `gpus`, which is 0 on the
/// CPU.
TrainOptions resolveOptions(TrainOptions options, const std::vector<RunImage>& training,
                            int gpus = 0);

} // namespace fvrt
