#include "model/bench.h"

#include "dataset/core/run_folder.h"
#include "model/data/features.h"
#include "model/detector.h"
#include "model/device/gpu.h"
#include "model/ops/ops.h"
#include "model/profile.h"
#include "model/train/learner.h"

#include <sys/resource.h>

namespace fvrt {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int boxes_per_image = 8;

TrainOptions train_options(const BenchOptions& options) {
    TrainOptions resolved = resolveOptions({.model = options.model, .size = options.size}, {});
    checkOptions(resolved);
    return resolved;
}

ModelCard card_of(const BenchOptions& options) {
    return {modelSpec(options.model).name, std::vector<std::string>(options.classes), options.size,
            train_options(options).queries};
}

Lesson lesson_of(const BenchOptions& options) {
    const bool pretrained = !modelSpec(options.model).pretrained.empty();
    return {card_of(options), recipe_for(options.model, pretrained),
            train_options(options).learningRate, options.batch};
}

/// The median of at least so many `calls` and `milliseconds`, after two calls to warm up.
double median_milliseconds(const std::function<void()>& work, size_t calls = 5,
                           double milliseconds = 2000) {
    work();
    work();
    std::vector<double> times;
    for (double total = 0; times.size() < calls || total < milliseconds; total += times.back()) {
        const Clock::time_point start = Clock::now();
        work();
        times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

Batch random_batch(const BenchOptions& options) {
    Batch batch{at::randint(256, {options.batch, options.size, options.size, 3}, at::kByte),
                Targets(options.batch)};
    for (std::vector<Object>& objects : batch.targets)
        for (const Box& box : boxes_of(at::rand({boxes_per_image, 4}) * 0.4 +
                                       at::tensor({0.3F, 0.3F, 0.05F, 0.05F})))
            objects.push_back({static_cast<int>(objects.size()) % options.classes, box});
    return batch;
}

/// On the CPU, training has DINOv2's features at hand.
Batch training_batch(const BenchOptions& options, const Compute& compute, const Learner& learner) {
    Batch batch = random_batch(options);
    const int64_t cells = options.size / Dino::stride;
    if (!compute.device.is_cpu())
        batch.pixels = batch.pixels.pin_memory();
    else if (learner.average().dino())
        batch.features = at::randn({options.batch, cells, cells, Dino::width});
    return batch;
}

int64_t peak_bytes(const Compute& compute) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return compute.device.is_cpu() ? usage.ru_maxrss * 1024 : gpu().peak_bytes();
}

Json timings(const Compute& compute, const std::function<void()>& timed,
             const std::function<void()>& profiled) {
    const double latency = median_milliseconds(timed);
    // cuDNN's search for algorithms is over by now, and its trial workspaces do not count.
    peak_bytes(compute);
    profiled();
    const int64_t peak = peak_bytes(compute);
    Json operators = Json::array();
    for (const OperatorTime& entry : profile(compute, profiled))
        operators.push_back(
            {{"name", entry.name}, {"calls", entry.calls}, {"ms", entry.milliseconds}});
    return {{"latency_ms", latency}, {"peak_bytes", peak}, {"operators", operators}};
}

Json bench_training(const BenchOptions& options, const Compute& compute, int threads) {
    Team team;
    Learner learner(lesson_of(options), compute, team, threads);
    const Batch batch = training_batch(options, compute, learner);
    int64_t step = 0;
    const auto update = [&] { learner.update(batch, step++, 0); };
    Json result = timings(compute, update, update);
    result["images_at_once"] = learner.images_at_once();
    return result;
}

Json bench_inference(const BenchOptions& options, const Compute& compute) {
    const Network network(card_of(options));
    network.move_to(compute.device);
    const Tensor pixels = random_batch(options).pixels.to(compute.device);
    Detector replaying(network, compute, true);
    Detector stepping(network, compute, false);
    Detector& profiled = compute.device.is_cpu() ? replaying : stepping;
    return timings(
        compute, [&] { replaying.detect(pixels); }, [&] { profiled.detect(pixels); });
}

} // namespace

Json model_cost(const BenchOptions& options) {
    prepare_process(0);
    const Network network(card_of(options));
    int64_t parameters = 0;
    for (const Tensor& parameter : network.parameters())
        parameters += parameter.numel();
    if (network.dino())
        for (const Tensor& parameter : network.dino()->parameters())
            parameters += parameter.numel();
    const at::NoGradGuard no_grad;
    Pass pass;
    network.forward(at::zeros({1, options.size, options.size, 3}), pass);
    return {{"parameters", parameters},
            {"gflops", 2e-9 * static_cast<double>(pass.multiply_adds)},
            {"size", options.size}};
}

Json bench_model(const BenchOptions& options) {
    const int threads = prepare_process(0);
    const Compute compute = open_device(options.device, options.precision);
    at::manual_seed(0);
    Json result = options.train ? bench_training(options, compute, threads)
                                : bench_inference(options, compute);
    const bool narrow =
        compute.type != at::kFloat || (!options.train && compute.products != at::kFloat);
    result.update({{"fps", 1000 * options.batch / result["latency_ms"].get<double>()},
                   {"batch", options.batch},
                   {"device", compute.name},
                   {"precision", narrow ? "bfloat16" : "float32"},
                   {"notice", compute.notice}});
    result.update(model_cost(options));
    return result;
}

Json bench_pace(BenchOptions options) {
    const int threads = prepare_process(0);
    const Compute compute = open_device(options.device, options.precision);
    // On a CPU, time grows in line with the pixels, so a large model is timed on fewer.
    const double pixels = options.batch * std::pow(options.size, 2);
    if (compute.device.is_cpu() && !modelSpec(options.model).small()) {
        options.size = std::min(options.size, 320);
        options.batch = 1;
    }
    const double scale = pixels / (options.batch * std::pow(options.size, 2));
    Team team;
    Learner learner(lesson_of(options), compute, team, threads);
    const Batch batch = training_batch(options, compute, learner);
    int64_t step = 0;
    const double milliseconds =
        median_milliseconds([&] { learner.update(batch, step++, 0); }, 1, 500);
    Json result{{"latency_ms", milliseconds * scale}};
    if (batch.features.defined()) {
        const Tensor image = network_input(batch.pixels.narrow(0, 0, 1), at::kFloat);
        Crew& crew = learner.crew();
        Constants constants;
        const auto each_member = [&](size_t) {
            Pass pass{.constants = &constants, .products = compute.products};
            learner.average().dino()->forward(image, pass);
        };
        const double one =
            median_milliseconds([&] { crew.share(crew.size(), each_member); }, 1, 0) / crew.size();
        result["training_image_ms"] = one * FeatureSource::passes_per_image();
        result["scored_image_ms"] = one;
    }
    return result;
}

Json bench_scan(const BenchOptions& options) {
    constexpr int64_t channels = 32;
    constexpr int repeats = 10;
    prepare_process(0);
    const Compute compute = open_device(options.device, options.precision);
    const at::NoGradGuard no_grad;
    const int64_t side = options.size / 2;
    const auto random = [&](at::IntArrayRef shape) { return at::rand(shape).to(compute.device); };
    const Tensor u = random({options.batch, side, side, channels}).to(compute.type);
    const Tensor projected = random({options.batch, side, side, 4, 33}).to(compute.type);
    const Tensors w{random({4, 1, channels}), random({4, channels}) - 4, -random({4, 16, channels}),
                    random({channels})};
    const double latency = median_milliseconds([&] {
        for (int i = 0; i < repeats; ++i)
            ops::selective_scan(u, projected, w[0], w[1], w[2], w[3]);
        synchronize(compute);
    });
    return {{"latency_ms", latency / repeats},
            {"updates", u.numel() * kernels::scan_directions * kernels::scan_states},
            {"bytes", u.nbytes() + projected.nbytes() + u.numel() * sizeof(float)},
            {"device", compute.name}};
}

} // namespace fvrt
