#include "dataset/core/files.h"
#include "dataset/core/run_events.h"
#include "model/predictor.h"
#include "model/train/trainer.h"

#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <iostream>

namespace fvrt {
namespace {

// Prepared in advance, since a signal handler may do little more than write().
std::atomic<bool> interrupted = false;
int eventsDescriptor = -1;
std::array<std::string, NSIG> lastWords;

std::string failureLine(const std::string& reason) {
    return eventLine({.kind = RunEvent::Kind::Failed, .message = reason});
}

void reportCrashesTo(const RunFolder& run) {
    eventsDescriptor = ::open(run.eventsPath().c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666);
    for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
        lastWords[number] = failureLine(std::string("The worker crashed: ") + strsignal(number));
        struct sigaction action {};
        action.sa_flags = SA_RESETHAND | SA_NODEFER;
        action.sa_handler = [](int caught) {
            const std::string& line = lastWords[caught];
            std::ignore = ::write(eventsDescriptor, line.data(), line.size());
            std::raise(caught);
        };
        sigaction(number, &action, nullptr);
    }
}

/// libtorch's messages go on with a stack trace.
std::string reasonOf(const std::exception& error) {
    const std::string text = error.what();
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
        text.find("can't allocate memory") != std::string::npos)
        return "Out of memory. Use a smaller batch, image size or model.";
    return text.substr(0, text.find('\n'));
}

void trainRun(const RunFolder& run) {
    if (!std::filesystem::exists(run.manifestPath()))
        throw std::runtime_error(run.root().string() + " is not a run folder");
    const FileLock lock(run.lockPath());
    if (!lock.acquired())
        throw std::runtime_error(run.root().string() + " is already being trained");
    reportCrashesTo(run);
    std::signal(SIGHUP, SIG_IGN);
    for (const int number : {SIGINT, SIGTERM})
        std::signal(number, [](int) { interrupted = true; });
    try {
        train(run, [&] { return interrupted || std::filesystem::exists(run.stopPath()); });
        std::filesystem::remove(run.stopPath());
    } catch (const std::exception& error) {
        appendLines(run.eventsPath(), failureLine(reasonOf(error)));
        throw;
    }
}

int run(int argc, char** argv) {
    CLI::App app("Trains and runs FVRT Workbench's models.", "fvrt-worker");
    std::string folder;
    std::string weights;
    std::string model;
    int classes = 40;
    int size = 640;
    CLI::App* jobs = app.add_option_group("Jobs")->require_option(1);
    jobs->add_option("RUN", folder, "Train or resume a prepared run folder");
    jobs->add_option("--predict", weights, "Answer images on standard input with this model");
    jobs->add_option("--info", model, "Print this model's parameter count and GFLOPs");
    app.add_option("--classes", classes, "For --info")->check(CLI::Range(1, 10000));
    app.add_option("--size", size, "For --info")->check(CLI::PositiveNumber);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }

    if (!weights.empty()) {
        std::ios::sync_with_stdio(false);
        serve_predictions(weights, std::cin, std::cout);
    } else if (!model.empty()) {
        const ModelCost cost = measure_model(model, classes, size);
        std::cout << cost.parameters << ' ' << cost.gflops << '\n';
    } else {
        trainRun(RunFolder(folder));
    }
    return 0;
}

} // namespace
} // namespace fvrt

int main(int argc, char** argv) {
    try {
        return fvrt::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << fvrt::reasonOf(error) << '\n';
        return 1;
    }
}
