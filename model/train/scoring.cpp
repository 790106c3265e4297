#include "model/train/scoring.h"

#include "model/data/batch.h"

namespace fvrt {

std::optional<std::vector<std::vector<Detection>>>
detect_all(Detector& detector, const ImageSource& source, const FeatureSource* features,
           size_t batch, Crew& crew, const std::function<bool()>& cancelled) {
    std::vector<std::vector<Detection>> result(source.size());
    crew.share((source.size() + batch - 1) / batch, [&](size_t number) {
        if (cancelled())
            return;
        size_t index = number * batch;
        std::vector<cv::Mat> pixels(std::min(batch, source.size() - index));
        at::parallel_for(0, std::ssize(pixels), 1, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; ++i)
                pixels[i] = source.load(index + i).pixels;
        });
        Tensors known;
        for (size_t i = 0; features != nullptr && i < pixels.size(); ++i)
            known.push_back(features->load(index + i));
        for (std::vector<Detection>& detections :
             detector.detect(pixels_of(pixels), known.empty() ? Tensor() : at::stack(known))) {
            const RunImage& image = source.image(index);
            for (Detection& detection : detections)
                detection.box = detection.box.scaled(image.width, image.height);
            result[index++] = std::move(detections);
        }
    });
    if (cancelled())
        return std::nullopt;
    return result;
}

} // namespace fvrt
