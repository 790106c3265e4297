#include "model/predictor.h"

#include "model/data/batch.h"
#include "model/data/image_source.h"
#include "model/train/checkpoint.h"
#include "model/train/crew.h"

#include <istream>

namespace fvrt {

void serve_predictions(const std::filesystem::path& model, std::istream& in, std::ostream& out) {
    prepare_process(0);
    const std::shared_ptr<const Network> network = load_model(model);
    const int side = network->card().size;
    out << cardLine(network->card()) << std::flush;

    PixelHeader header;
    while (in.read(reinterpret_cast<char*>(&header), sizeof header)) {
        if (std::min(header.width, header.height) < 1 ||
            std::max(header.width, header.height) > side)
            throw std::runtime_error("an image's sides must lie between 1 and the model's size");
        cv::Mat pixels(header.height, header.width, CV_8UC3);
        if (!in.read(pixels.ptr<char>(), static_cast<std::streamsize>(pixels.total() * 3)))
            throw std::runtime_error("an image was cut short");
        out << detectionsLine(network->detect(batch_of({stretch(pixels, side)})).front())
            << std::flush;
    }
}

ModelCost measure_model(const std::string& model, int classes, int size) {
    prepare_process(0);
    const TrainOptions options = resolveOptions({.model = model, .size = size}, {});
    checkOptions(options);
    const Network network({model, std::vector<std::string>(classes), size, options.queries});
    ModelCost cost;
    for (const Tensor& parameter : network.parameters())
        cost.parameters += parameter.numel();
    const at::NoGradGuard no_grad;
    Pass pass;
    network.forward(at::zeros({1, size, size, 3}), pass);
    cost.gflops = 2e-9 * static_cast<double>(pass.multiply_adds);
    return cost;
}

} // namespace fvrt
