#include "model/train/start.h"

#include "dataset/core/models.h"
#include "model/train/published.h"

namespace fvrt {
namespace {

TensorFile read_weights(const std::filesystem::path& path) {
    return std::filesystem::is_directory(path) ? read_published(path) : read_model_file(path);
}

NamedTensors part_of(NamedTensors state, const char* prefix) {
    std::erase_if(state, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
    return state;
}

std::string folded_case(std::string name) {
    for (char& letter : name)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return name;
}

/// An exact name wins over one that differs in case.
void carry_classes(const Tensor& from, const std::vector<std::string>& before, const Tensor& to,
                   const std::vector<std::string>& now) {
    for (int64_t row = 0; row < std::ssize(now); ++row) {
        auto found = std::ranges::find(before, now[row]);
        if (found == before.end())
            found = std::ranges::find(before, folded_case(now[row]), folded_case);
        if (found != before.end())
            to[row].copy_(from[found - before.begin()]);
    }
}

/// Of the `same` model, every tensor must be there. Of another, those that fit are taken.
void start_decoder(const NamedTensors& source, const ModelCard& earlier, const Network& network,
                   bool same) {
    for (const auto& [name, tensor] : part_of(state_of(network), "decoder.")) {
        const auto found = source.find(name);
        const bool by_class = name.starts_with("decoder.class_");
        std::vector<int64_t> shape = tensor.sizes().vec();
        if (by_class)
            shape[0] += std::ssize(earlier.classes) - std::ssize(network.card().classes);
        if (found == source.end() || found->second.sizes() != shape) {
            if (same)
                throw std::runtime_error("its weights do not fit the model at " + name);
        } else if (by_class) {
            carry_classes(found->second, earlier.classes, tensor, network.card().classes);
        } else {
            tensor.copy_(found->second);
        }
    }
}

} // namespace

ModelCard read_card(const std::filesystem::path& path) {
    const TensorFile file = read_weights(path);
    return naming(path, [&] { return parseCard(file.metadata.at("card")); });
}

std::shared_ptr<Network> load_model(const std::filesystem::path& path) {
    const TensorFile file = read_weights(path);
    return naming(path, [&] {
        const ModelCard card = parseCard(file.metadata.at("card"));
        if (card.classes.empty())
            throw std::runtime_error(
                "these weights are a backbone to train from, and detect nothing");
        auto network = std::make_shared<Network>(card);
        restore(network->weights(), file.tensors);
        return network;
    });
}

std::string start_from(const std::filesystem::path& path, Network& network) {
    const TensorFile file = read_weights(path);
    return naming(path, [&] {
        const ModelCard earlier = parseCard(file.metadata.at("card"));
        const ModelSpec before = modelSpec(earlier.model);
        const ModelSpec now = modelSpec(network.card().model);
        const bool whole = !earlier.classes.empty();
        const bool same = before.name == now.name;
        const bool backbone = before.backbone == now.backbone;
        const bool decoder = whole && before.small() == now.small();
        if (!backbone && !decoder)
            throw std::runtime_error("the starting weights are of " + before.name +
                                     ", which shares no part with " + now.name);
        if (backbone && now.frozen())
            restore(dino_state(*network.dino()), file.tensors);
        if (backbone && (whole || !now.frozen()))
            restore(part_of(state_of(network), "backbone."), file.tensors);
        if (same && whole)
            restore(part_of(state_of(network), "encoder."), file.tensors);
        if (decoder)
            start_decoder(file.tensors, earlier, network, same);
        return same ? std::string()
                    : "The starting weights are of " + before.name + ", so only the " +
                          (backbone ? "backbone and the decoder start" : "decoder starts") +
                          " from them.";
    });
}

} // namespace fvrt
