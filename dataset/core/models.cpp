#include "dataset/core/models.h"

#include <algorithm>
#include <stdexcept>

namespace fvrt {
namespace {

const std::vector<ModelSpec>& presets() {
    static const std::vector<ModelSpec> table{
        {"dinov2-detr", "dinov2-s", "slim", "facebook/dinov2-small"},
        {"mobile-detr", "mobilenet-v4", "slim", "timm/mobilenetv4_conv_small.e2400_r224_in1k"},
        {"fvrt-detr-n", "mamba-n", "slim"},
        {"fvrt-detr-t", "mamba-t", "mdff"},
        {"fvrt-detr-b", "mamba-b", "mdff"},
        {"fvrt-detr-l", "mamba-l", "mdff"},
        {"rt-detr-r18", "resnet-18", "hybrid", "PekingU/rtdetr_r18vd"},
        {"rt-detr-r34", "resnet-34", "hybrid", "PekingU/rtdetr_r34vd"},
        {"rt-detr-r50", "resnet-50", "hybrid", "PekingU/rtdetr_r50vd"},
        {"rt-detr-r101", "resnet-101", "hybrid", "PekingU/rtdetr_r101vd"}};
    return table;
}

std::string joined(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names)
        text += (text.empty() ? "" : ", ") + name;
    return text;
}

} // namespace

const std::vector<std::string>& modelNames() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> result;
        for (const ModelSpec& spec : presets())
            result.push_back(spec.name);
        return result;
    }();
    return names;
}

const std::vector<std::string>& backboneNames() {
    static const std::vector<std::string> names{"mamba-t",   "mamba-b",   "mamba-l",   "resnet-18",
                                                "resnet-34", "resnet-50", "resnet-101"};
    return names;
}

const std::vector<std::string>& encoderNames() {
    static const std::vector<std::string> names{"mdff", "pa-fpn", "bi-fpn", "hs-fpn", "hybrid"};
    return names;
}

ModelSpec modelSpec(const std::string& name) {
    const std::size_t plus = name.find('+');
    ModelSpec parts{name, name.substr(0, plus), name.substr(plus + 1)};
    for (const ModelSpec& spec : presets())
        if (spec.name == name || (spec.backbone == parts.backbone && spec.encoder == parts.encoder))
            return spec;
    if (std::ranges::count(backboneNames(), parts.backbone) == 0 ||
        std::ranges::count(encoderNames(), parts.encoder) == 0)
        throw std::invalid_argument("model must be one of " + joined(modelNames()) +
                                    "; or a backbone (" + joined(backboneNames()) +
                                    "), a plus sign and an encoder (" + joined(encoderNames()) +
                                    ")");
    return parts;
}

const std::vector<Published>& publishedWeights() {
    static const std::vector<Published> table{
        {modelSpec("dinov2-detr").pretrained, "dinov2-detr", 88},
        {modelSpec("mobile-detr").pretrained, "mobile-detr", 15},
        {"PekingU/rtdetr_r18vd", "rt-detr-r18", 81},
        {"PekingU/rtdetr_r34vd", "rt-detr-r34", 126},
        {"PekingU/rtdetr_r50vd", "rt-detr-r50", 172},
        {"PekingU/rtdetr_r101vd", "rt-detr-r101", 307},
        {"PekingU/rtdetr_r18vd_coco_o365", "rt-detr-r18", 81, true},
        {"PekingU/rtdetr_r50vd_coco_o365", "rt-detr-r50", 172, true},
        {"PekingU/rtdetr_r101vd_coco_o365", "rt-detr-r101", 307, true}};
    return table;
}

} // namespace fvrt
