#pragma once

#include "model/train/checkpoint.h"

namespace fvrt {

/// Reads a folder with config.json and model.safetensors, as `transformers` saves RT-DETR or `timm`
/// saves MobileNetV4, and gives it our names. A backbone's card has no classes.
TensorFile read_published(const std::filesystem::path& folder);

} // namespace fvrt
