#include "dataset/core/run_folder.h"

#include "dataset/core/files.h"
#include "dataset/core/json.h"

namespace fvrt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunImage, file, source, revision, width, height, objects)

namespace {

constexpr int runFormat = 1;
constexpr std::uintmax_t jsonLimit = std::uintmax_t{1} << 30;

template <typename Reader>
auto readJsonFile(const std::filesystem::path& path, const Reader& reader) {
    const std::string text = readFile(path, jsonLimit);
    try {
        return reader(parseJson(text));
    } catch (const std::exception& error) {
        throw std::runtime_error(path.string() + ": " + error.what());
    }
}

void checkImages(const std::vector<RunImage>& images, std::size_t classCount) {
    for (const RunImage& image : images) {
        if (image.width <= 0 || image.height <= 0)
            throw std::runtime_error(image.source + " has no size");
        for (const Object& object : image.objects)
            if (object.label < 0 || static_cast<std::size_t>(object.label) >= classCount)
                throw std::runtime_error(image.source + " has a box of unknown class " +
                                         std::to_string(object.label));
    }
}

Manifest manifestFrom(const Json& json) {
    if (json.at("format") != runFormat)
        throw std::runtime_error("written by a newer version of FVRT Workbench");
    Manifest manifest;
    const Json& options = json.at("options");
    for (const OptionSpec& spec : optionTable())
        if (options.contains(spec.name))
            std::visit([&](auto field) { options[spec.name].get_to(manifest.options.*field); },
                       spec.field);
    checkOptions(manifest.options);
    json.at("classes").get_to(manifest.classes);
    json.at("training").get_to(manifest.training);
    json.at("validation").get_to(manifest.validation);
    json.at("left_out").get_to(manifest.leftOut);
    manifest.start = json.value("start", "");
    manifest.pretrained = json.value("pretrained", false);
    if (manifest.training.empty() || manifest.classes.empty())
        throw std::runtime_error("lists nothing to train on");
    checkImages(manifest.training, manifest.classes.size());
    checkImages(manifest.validation, manifest.classes.size());
    manifest.options = resolveOptions(manifest.options, manifest.training);
    return manifest;
}

} // namespace

Manifest RunFolder::readManifest() const {
    return readJsonFile(manifestPath(), manifestFrom);
}

void RunFolder::writeManifest(const Manifest& manifest) const {
    Json options;
    for (const OptionSpec& spec : optionTable())
        std::visit([&](auto field) { options[spec.name] = manifest.options.*field; }, spec.field);
    replaceFile(manifestPath(), toLine({{"format", runFormat},
                                        {"options", options},
                                        {"classes", manifest.classes},
                                        {"training", manifest.training},
                                        {"validation", manifest.validation},
                                        {"left_out", manifest.leftOut},
                                        {"start", manifest.start},
                                        {"pretrained", manifest.pretrained}}));
}

std::vector<std::vector<Detection>> RunFolder::readDetections() const {
    return readJsonFile(detectionsPath(), [](const Json& json) {
        return json.get<std::vector<std::vector<Detection>>>();
    });
}

void RunFolder::writeDetections(const std::vector<std::vector<Detection>>& detections) const {
    replaceFile(detectionsPath(), toLine(detections));
}

} // namespace fvrt
