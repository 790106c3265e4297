#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

namespace fvrt {

/// Answers the requests on `in` until it ends; predict_protocol.h describes them.
void serve_predictions(const std::filesystem::path& model, const std::string& device,
                       const std::string& precision, std::istream& in, std::ostream& out);

} // namespace fvrt
