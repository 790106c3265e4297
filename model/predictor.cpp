#include "model/predictor.h"

#include "model/data/batch.h"
#include "model/data/image_source.h"
#include "model/detector.h"
#include "model/train/crew.h"
#include "model/train/start.h"

#include <istream>

namespace fvrt {

void serve_predictions(const std::filesystem::path& model, const std::string& device,
                       const std::string& precision, std::istream& in, std::ostream& out) {
    prepare_process(0);
    const std::shared_ptr<const Network> network = load_model(model);
    const int side = network->card().size;
    const Compute compute = open_device(device, precision);
    network->move_to(compute.device);
    Detector detector(*network, compute, true);
    out << cardLine(network->card()) << compute.notice << '\n' << std::flush;

    PixelHeader header;
    while (in.read(reinterpret_cast<char*>(&header), sizeof header)) {
        if (std::min(header.width, header.height) < 1 ||
            std::max(header.width, header.height) > side)
            throw std::runtime_error("an image's sides must lie between 1 and the model's size");
        cv::Mat pixels(header.height, header.width, CV_8UC3);
        if (!in.read(pixels.ptr<char>(), static_cast<std::streamsize>(pixels.total() * 3)))
            throw std::runtime_error("an image was cut short");
        out << detectionsLine(detector.detect(pixels_of({stretch(pixels, side)})).front())
            << std::flush;
    }
}

} // namespace fvrt
