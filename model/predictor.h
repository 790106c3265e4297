#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

namespace fvrt {

/// Answers the requests on `in` until it ends; predict_protocol.h describes them.
void serve_predictions(const std::filesystem::path& model, std::istream& in, std::ostream& out);

struct ModelCost {
    std::int64_t parameters = 0;
    double gflops = 0; ///< twice the multiply-adds of convolutions and linear layers, per image
};

ModelCost measure_model(const std::string& model, int classes, int size);

} // namespace fvrt
