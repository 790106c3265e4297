"""Times RT-DETR from `transformers` as `fvrt bench` times our models, and prints JSON.

Weights are random, maps are channels-last, and inference runs from an input tensor on the device
to detections on the host. A training update has eight boxes in each image, clips its gradients,
and uses fused AdamW.
"""

import argparse
import io
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from transformers import RTDetrConfig, RTDetrForObjectDetection, RTDetrResNetConfig

# Blocks in each stage, decoder layers.
SIZES = {"r18": ([2, 2, 2, 2], 3), "r34": ([3, 4, 6, 3], 4), "r50": ([3, 4, 6, 3], 6), "r101": ([3, 4, 23, 3], 6)}


def network(name: str, classes: int) -> Any:
    depths, layers = SIZES[name]
    basic = name in ("r18", "r34")
    widths = [width * (1 if basic else 4) for width in (64, 128, 256, 512)]
    hidden = 384 if name == "r101" else 256
    backbone = RTDetrResNetConfig(
        depths=depths,
        hidden_sizes=widths,
        layer_type="basic" if basic else "bottleneck",
        out_indices=[2, 3, 4],
    )
    config = RTDetrConfig(
        backbone_config=backbone,
        encoder_in_channels=widths[1:],
        encoder_hidden_dim=hidden,
        encoder_ffn_dim=2048 if name == "r101" else 1024,
        decoder_in_channels=[hidden] * 3,
        hidden_expansion=0.5 if basic else 1.0,
        decoder_layers=layers,
        num_labels=classes,
        freeze_backbone_batch_norms=False,
    )
    return RTDetrForObjectDetection(config).to(memory_format=torch.channels_last)


def median_milliseconds(work: Callable[[], object]) -> float:
    for _ in range(3):
        work()
    times: list[float] = []
    while len(times) < 5 or sum(times) < 2000:
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


class Detector(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Any) -> Any:
        output = self.model(pixel_values=batch)
        scores, pairs = output.logits.flatten(1).topk(output.logits.shape[1])
        boxes = output.pred_boxes.gather(1, (pairs // output.logits.shape[2])[..., None].expand(-1, -1, 4))
        return torch.cat([boxes, scores.sigmoid()[..., None]], 2)


def in_onnx_runtime(model: Any, images: Any) -> Callable[[], object]:
    import onnxruntime

    exported = io.BytesIO()
    torch.onnx.export(Detector(model).eval(), (images,), exported, input_names=["images"], dynamo=False)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(exported.getvalue(), settings, ["CPUExecutionProvider"])
    inputs = {"images": images.contiguous().numpy()}
    return lambda: session.run(None, inputs)


def predicting(model: Any, images: Any, dtype: Any, compiled: bool) -> Callable[[], object]:
    detect = Detector(model).eval().to(dtype)
    images = images.to(dtype)
    run = torch.compile(detect, mode="reduce-overhead") if compiled else detect

    def work() -> object:
        with torch.no_grad():
            return run(images).cpu()

    return work


def training(model: Any, images: Any, dtype: Any, compiled: bool) -> Callable[[], object]:
    model.train()
    if compiled:  # the decoder and the loss have shapes and branches that depend on the labels
        model.model.backbone.compile()
        model.model.encoder.compile()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    labels = [
        {
            "class_labels": torch.arange(8, device=images.device) % model.config.num_labels,
            "boxes": (torch.rand(8, 4) * 0.4 + torch.tensor([0.3, 0.3, 0.05, 0.05])).to(images.device),
        }
        for _ in images
    ]

    def work() -> object:
        with torch.autocast(images.device.type, dtype, enabled=dtype != torch.float32):
            loss = model(pixel_values=images, labels=labels).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        optimizer.step()
        return loss

    return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=SIZES)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precision", choices=["bfloat16", "float32"], default="float32")
    parser.add_argument("--classes", type=int, default=40)
    parser.add_argument("--size", type=int, default=640)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--train", action="store_true")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--onnx", action="store_true", help="predict with ONNX Runtime, in float32 on the CPU")
    options = parser.parse_args()

    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    model = network(options.model, options.classes).to(options.device)
    images = torch.rand(options.batch, 3, options.size, options.size, device=options.device)
    job = training if options.train else predicting
    images = images.to(memory_format=torch.channels_last)
    dtype = getattr(torch, options.precision)
    latency = median_milliseconds(in_onnx_runtime(model, images) if options.onnx else job(model, images, dtype, options.compile))
    parameters = sum(parameter.numel() for parameter in model.parameters())
    print(json.dumps({"latency_ms": latency, "fps": 1000 * options.batch / latency, "parameters": parameters}))


if __name__ == "__main__":
    main()
