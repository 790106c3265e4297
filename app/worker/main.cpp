#include "app/worker/training_job.h"
#include "model/bench.h"
#include "model/device/compute.h"
#include "model/device/gpu.h"
#include "model/ops/comparison.h"
#include "model/predictor.h"
#include "model/train/start.h"
#include "model/train/team.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace fvrt {
namespace {

/// Returns whether every kernel matched. P1 of a 640-pixel image is the longest scan.
bool check_kernels(const BenchOptions& options, bool with_nccl) {
    const Compute compute = open_device(options.device, options.precision);
    if (!compute.notice.empty())
        throw std::runtime_error(compute.notice);
    const int64_t side = options.size / 2;
    std::vector<std::string> differences =
        ops::compare_long_scan(compute.device, compute.type, {1, side, side, 32});
    for (const ops::Extent& extent : ops::awkward_extents())
        std::ranges::copy(ops::compare_operators(compute.device, compute.type, extent),
                          std::back_inserter(differences));
    if (with_nccl && !compute.device.is_cpu() && !collectives_work(compute.device))
        differences.emplace_back("NCCL's sum is wrong");
    for (const std::string& difference : differences)
        std::cout << difference << '\n';
    std::cout << compute.name << ": " << differences.size() << " differences\n";
    return differences.empty();
}

int run(int argc, char** argv) {
    CLI::App app("Trains and runs FVRT Workbench's models.", "fvrt-worker");
    std::string folder;
    std::string weights;
    std::vector<std::string> after;
    BenchOptions options;
    CLI::App* jobs = app.add_option_group("Jobs")->require_option(1);
    jobs->add_option("RUN", folder, "Train or resume a prepared run folder");
    jobs->add_option("--predict", weights, "Answer images on standard input with this model");
    const CLI::Option* card =
        jobs->add_option("--card", weights, "Print which model these weights are of");
    const CLI::Option* info =
        jobs->add_option("--info", options.model, "Print this model's parameter count and GFLOPs");
    jobs->add_option("--bench", options.model, "Time this model, or the kernel called scan");
    const CLI::Option* pace = jobs->add_option("--pace", options.model,
                                               "Estimate this model's time for a training batch");
    const CLI::Option* devices = jobs->add_flag("--devices")->description("List the GPUs");
    const CLI::Option* check =
        jobs->add_flag("--check")->description("Compare the kernels with their references");
    const CLI::Option* device = app.add_option(
        "--device", options.device, "auto, cpu, or GPU numbers such as 0,1; replaces a run's own");
    const CLI::Option* detach =
        app.add_flag("--detach")->description("Train in the background, through a logout");
    app.add_option("--after", after, "Wait until this run is no longer being trained")
        ->allow_extra_args(false);
    const CLI::Option* nccl = app.add_flag("--nccl")->description("For --check: also try NCCL");
    app.add_option("--precision", options.precision, "For --predict, --bench and --check")
        ->check(CLI::IsMember({"auto", "float32"}));
    app.add_option("--classes", options.classes, "For --info and --bench")
        ->check(CLI::Range(1, 10000));
    app.add_option("--size", options.size, "For --info, --bench and --check")
        ->check(CLI::Range(64, 2048));
    app.add_option("--batch", options.batch, "For --bench")->check(CLI::Range(1, 1024));
    app.add_flag("--train", options.train, "For --bench: time updates");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }

    if (jobs->count("RUN") > 0) {
        train_run(RunFolder(folder), {*device ? options.device : "", detach->count() > 0, after});
        return 0;
    }
    if (!*info && !*card && options.device != "cpu")
        load_gpu();
    if (*check)
        return check_kernels(options, nccl->count() > 0) ? 0 : 1;
    if (*card) {
        std::cout << cardLine(read_card(weights));
    } else if (*devices) {
        std::cout << devicesLine(list_devices());
    } else if (jobs->count("--predict") > 0) {
        std::ios::sync_with_stdio(false);
        serve_predictions(weights, options.device, options.precision, std::cin, std::cout);
    } else {
        std::cout << toLine(*info                     ? model_cost(options)
                            : *pace                   ? bench_pace(options)
                            : options.model == "scan" ? bench_scan(options)
                                                      : bench_model(options));
    }
    return 0;
}

} // namespace
} // namespace fvrt

int main(int argc, char** argv) {
    try {
        return fvrt::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << fvrt::reason_of(error) << '\n';
        return 1;
    }
}
