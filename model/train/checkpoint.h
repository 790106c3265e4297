#pragma once

#include "model/nn/network.h"

#include <filesystem>

// Weights on disk, as float32 safetensors. Errors are std::runtime_error naming the file.
namespace fvrt {

struct TensorFile {
    NamedTensors tensors;
    std::map<std::string, std::string> metadata;
};

TensorFile read_safetensors(const std::filesystem::path& path);
void write_safetensors(const std::filesystem::path& path, const TensorFile& file);

/// Overwrites each tensor of `target` with the one called `prefix` + its name.
void restore(const NamedTensors& target, const NamedTensors& source,
             const std::string& prefix = {});

/// A network's weights and card, to which a trainer may add its own state.
TensorFile model_file(const Network& network);
/// Reads a file made from model_file(), refusing other files and newer formats.
TensorFile read_model_file(const std::filesystem::path& path);
std::shared_ptr<Network> load_model(const std::filesystem::path& path);

/// Gives `network` the weights of an earlier model of its kind. Classes are carried over by name.
void start_from(const std::filesystem::path& path, Network& network);

} // namespace fvrt
