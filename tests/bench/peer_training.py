"""Trains Ultralytics YOLO11-N for a time budget on all cores, and writes its COCO detections.

The recipe is its default one, without the scoring after each epoch, so that the whole budget goes
into training. The final weights then detect on the images of a COCO file from `fvrt export`.
"""

import argparse
import json
import os
from pathlib import Path

import torch
from ultralytics import YOLO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a folder with data.yaml; caches are written into it")
    parser.add_argument("--truth", type=Path, required=True)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--start", default="yolo11n.yaml", help="or yolo11n.pt, its COCO weights")
    args = parser.parse_args()

    model = YOLO(args.start)
    # It leaves one core idle otherwise.
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(os.cpu_count() or 1))
    model.train(
        data=str(args.dataset.resolve() / "data.yaml"),
        time=args.minutes / 60,
        imgsz=args.size,
        device="cpu",
        val=False,
        plots=False,
        project=str(args.out.resolve()),
        name="training",
    )
    final = YOLO(model.trainer.last)
    found = []
    for image in json.loads(args.truth.read_text())["images"]:
        boxes = final(args.dataset / image["file_name"], imgsz=args.size, conf=0.001, device="cpu", verbose=False)[0].boxes
        for x1, y1, x2, y2, score, label in boxes.data.tolist():
            box = [x1, y1, x2 - x1, y2 - y1]
            found.append({"image_id": image["id"], "category_id": int(label) + 1, "bbox": box, "score": score})
    (args.out / "detections.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main()
