#pragma once

#include "model/nn/network.h"

#include <filesystem>

// Weights on disk, as float32 safetensors. Errors are std::runtime_error naming the file.
namespace fvrt {

struct TensorFile {
    NamedTensors tensors;
    std::map<std::string, std::string> metadata;
};

/// Calls `reader`, and puts `path` in front of what it throws.
template <typename Reader>
auto naming(const std::filesystem::path& path, const Reader& reader) {
    try {
        return reader();
    } catch (const std::exception& error) {
        throw std::runtime_error(path.string() + ": " + error.what());
    }
}

/// Widens 16-bit floats, and leaves out 64-bit integers, which only count BatchNorm's batches.
TensorFile read_safetensors(const std::filesystem::path& path);
void write_safetensors(const std::filesystem::path& path, const TensorFile& file);

/// Overwrites each tensor of `target` with the one called `prefix` + its name.
void restore(const NamedTensors& target, const NamedTensors& source,
             const std::string& prefix = {});

/// A network's weights and card, to which a trainer may add its own state.
TensorFile model_file(const Network& network);
/// Reads a file made from model_file(), refusing other files and newer formats.
TensorFile read_model_file(const std::filesystem::path& path);

} // namespace fvrt
