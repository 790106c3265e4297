#pragma once

#include <array>
#include <string>
#include <vector>

namespace fvrt {

struct ModelSpec {
    std::string name;
    std::string backbone;
    std::string encoder;
    std::string pretrained = {}; ///< the repository on huggingface.co that it starts from

    /// Whether it has the narrow encoder and decoder that learn in minutes on a CPU.
    bool small() const { return encoder == "slim"; }
    /// Whether it builds on DINOv2, which it never trains and so cannot do without.
    bool frozen() const { return backbone == "dinov2-s"; }
};

/// The default comes first.
const std::vector<std::string>& modelNames();
/// The parts of the paper's ablations, which combine freely.
const std::vector<std::string>& backboneNames();
const std::vector<std::string>& encoderNames();

/// `name` is one of modelNames(), or BACKBONE+ENCODER. Throws std::invalid_argument for any other.
ModelSpec modelSpec(const std::string& name);

/// Published weights that a run can start from.
struct Published {
    std::string repository;
    std::string model;
    int megabytes = 0;
    bool academic = false; ///< trained on Objects365, which is for academic use only
};

const std::vector<Published>& publishedWeights();
/// What a folder of published weights holds.
inline constexpr std::array publishedFiles{"config.json", "model.safetensors"};

} // namespace fvrt
