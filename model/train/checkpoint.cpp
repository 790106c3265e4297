#include "model/train/checkpoint.h"

#include "dataset/core/files.h"
#include "dataset/core/json.h"

#include <bit>
#include <cstring>

namespace fvrt {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* model_format = "1";
constexpr const char* metadata_key = "__metadata__";
constexpr std::uintmax_t file_limit = std::uintmax_t{4} << 30;
constexpr uint64_t header_limit = uint64_t{16} << 20;

Tensor read_tensor(const std::string& name, const Json& entry, std::string_view data) {
    static const std::map<std::string, at::ScalarType> types{
        {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};
    const auto type = types.find(entry.at("dtype"));
    if (type == types.end())
        throw std::runtime_error(name + " is not float32, float16 or bfloat16");
    const std::vector<int64_t> shape = entry.at("shape");
    const uint64_t begin = entry.at("data_offsets").at(0);
    const uint64_t end = entry.at("data_offsets").at(1);
    auto bytes = static_cast<double>(at::elementSize(type->second)); // cannot overflow
    for (const int64_t extent : shape)
        bytes *= static_cast<double>(std::max<int64_t>(extent, 0));
    if (begin > end || end > data.size() || bytes != static_cast<double>(end - begin))
        throw std::runtime_error("the file is cut short or damaged at " + name);
    Tensor tensor = at::empty(shape, type->second);
    std::memcpy(tensor.data_ptr(), data.data() + begin, end - begin);
    return tensor.to(at::kFloat);
}

TensorFile parse_safetensors(std::string_view bytes) {
    uint64_t length = 0;
    std::memcpy(&length, bytes.data(), std::min(bytes.size(), sizeof length));
    if (length == 0 || length > header_limit || sizeof length + length > bytes.size())
        throw std::runtime_error("not a safetensors file");
    const Json header = parseJson(bytes.substr(sizeof length, length));
    TensorFile file;
    for (const auto& [name, entry] : header.items()) {
        if (name == metadata_key)
            entry.get_to(file.metadata);
        else if (entry.at("dtype") != "I64")
            file.tensors[name] = read_tensor(name, entry, bytes.substr(sizeof length + length));
    }
    return file;
}

} // namespace

TensorFile read_safetensors(const std::filesystem::path& path) {
    const std::string bytes = readFile(path, file_limit);
    return naming(path, [&] { return parse_safetensors(bytes); });
}

void write_safetensors(const std::filesystem::path& path, const TensorFile& file) {
    Json header{{metadata_key, file.metadata}};
    size_t offset = 0;
    for (const auto& [name, tensor] : file.tensors) {
        header[name] = {{"dtype", "F32"},
                        {"shape", tensor.sizes().vec()},
                        {"data_offsets", {offset, offset + tensor.nbytes()}}};
        offset += tensor.nbytes();
    }
    std::string text = header.dump();
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const uint64_t length = text.size();
    std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
    bytes.reserve(sizeof length + length + offset);
    bytes += text;
    for (const auto& [name, tensor] : file.tensors) {
        const Tensor dense = tensor.cpu().contiguous();
        bytes.append(reinterpret_cast<const char*>(dense.data_ptr<float>()), dense.nbytes());
    }
    replaceFile(path, bytes);
}

void restore(const NamedTensors& target, const NamedTensors& source, const std::string& prefix) {
    for (const auto& [name, tensor] : target) {
        const auto found = source.find(prefix + name);
        if (found == source.end() || found->second.sizes() != tensor.sizes())
            throw std::runtime_error("its weights do not fit the model at " + name);
        tensor.copy_(found->second);
    }
}

TensorFile model_file(const Network& network) {
    return {network.weights(), {{"fvrt_format", model_format}, {"card", cardLine(network.card())}}};
}

TensorFile read_model_file(const std::filesystem::path& path) {
    TensorFile file = read_safetensors(path);
    const std::string& format = file.metadata["fvrt_format"];
    if (format != model_format)
        throw std::runtime_error(path.string() + (format.empty()
                                                      ? ": not a model saved by FVRT Workbench"
                                                      : ": saved by a newer FVRT Workbench"));
    return file;
}

} // namespace fvrt
