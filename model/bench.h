#pragma once

#include "dataset/core/json.h"

namespace fvrt {

struct BenchOptions {
    std::string model;
    int classes = 40;
    int size = 640;
    int batch = 1;
    bool train = false;

    std::string device = "auto";
    std::string precision = "auto";
};

/// `parameters`, and `gflops`: twice the multiply-adds of the plain graph's convolutions and linear
/// layers, per image.
Json model_cost(const BenchOptions& options);

/// Times a model with random weights. docs/commands.md lists the keys.
Json bench_model(const BenchOptions& options);

/// A quick estimate of a training batch's `latency_ms`. If DINOv2's features are kept, also of what
/// they cost once: `training_image_ms` and `scored_image_ms`.
Json bench_pace(BenchOptions options);

/// Times the forward scan at T's finest level: `latency_ms`, state `updates` and least `bytes`.
Json bench_scan(const BenchOptions& options);

} // namespace fvrt
