#pragma once

#include "model/nn/network.h"

#include <filesystem>

// A `path` here is one of our weights files, or a folder of published weights.
namespace fvrt {

ModelCard read_card(const std::filesystem::path& path);
std::shared_ptr<Network> load_model(const std::filesystem::path& path);

/// Gives `network` the parts that it shares with an earlier model: the backbone, the encoder, and
/// whatever fits of the decoder. Classes are carried over by name. Returns a notice if not all of
/// the earlier model was of use, and throws if none was.
std::string start_from(const std::filesystem::path& path, Network& network);

} // namespace fvrt
