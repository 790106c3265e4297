#pragma once

#include "dataset/core/box.h"
#include "dataset/core/train_options.h"

#include <filesystem>
#include <string>
#include <vector>

namespace fvrt {

struct RunImage {
    std::string file;     ///< the reduced JPEG copy, relative to the run
    std::string source;   ///< the original, relative to the project
    std::string revision; ///< the revision of its labels
    int width = 0;        ///< of the upright original; boxes are in its pixels
    int height = 0;
    std::vector<Object> objects;

    bool operator==(const RunImage&) const = default;
};

/// Everything a worker needs to train, frozen when the run is prepared.
struct Manifest {
    TrainOptions options;
    std::vector<std::string> classes;
    std::vector<RunImage> training;
    std::vector<RunImage> validation; ///< empty when no image could be held out
    int leftOut = 0;                  ///< project images that were not ready to learn from
    std::string start = {};  ///< what it starts from, for people to read; empty for scratch
    bool pretrained = false; ///< whether its backbone began as published weights

    /// The images that the run is scored on.
    const std::vector<RunImage>& scored() const {
        return validation.empty() ? training : validation;
    }
    bool operator==(const Manifest&) const = default;
};

/// The files of one training run. Readers throw std::runtime_error naming the file and cause.
class RunFolder {
public:
    static constexpr const char* manifestName = "fvrt-run.json";

    explicit RunFolder(std::filesystem::path root) : m_root(std::move(root)) {}

    const std::filesystem::path& root() const { return m_root; }
    std::filesystem::path manifestPath() const { return m_root / manifestName; }
    std::filesystem::path eventsPath() const { return m_root / "events.jsonl"; }
    std::filesystem::path modelPath() const { return m_root / "model.safetensors"; }
    std::filesystem::path checkpointPath() const { return m_root / "checkpoint.safetensors"; }
    std::filesystem::path startPath() const { return m_root / "start.safetensors"; }
    std::filesystem::path publishedStartPath() const { return m_root / "start"; }
    std::filesystem::path detectionsPath() const { return m_root / "detections.json"; }
    std::filesystem::path logPath() const { return m_root / "worker.log"; }
    std::filesystem::path lockPath() const { return m_root / "worker.lock"; }
    std::filesystem::path stopPath() const { return m_root / "stop"; }

    Manifest readManifest() const;
    void writeManifest(const Manifest& manifest) const;

    /// The saved model's detections on Manifest::scored(), in the originals' pixels.
    std::vector<std::vector<Detection>> readDetections() const;
    void writeDetections(const std::vector<std::vector<Detection>>& detections) const;

private:
    std::filesystem::path m_root;
};

} // namespace fvrt
