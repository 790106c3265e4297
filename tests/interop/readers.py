"""Checks that other tools load our exports with nothing dropped: readers.py DATASET LABELIMG_FOLDER

Needs PyQt5 and lxml for LabelImg's readers, and ultralytics and pycocotools.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pycocotools.coco import COCO
from PyQt5.QtGui import QImageReader
from ultralytics.data.dataset import YOLODataset
from ultralytics.data.utils import check_det_dataset

sys.path.insert(0, sys.argv[2])
from libs.create_ml_io import CreateMLReader  # noqa: E402
from libs.pascal_voc_io import PascalVocReader  # noqa: E402
from libs.yolo_io import YoloReader  # noqa: E402

FVRT = Path(__file__).resolve().parents[2] / "build/bin/fvrt"
Found = tuple[str, str, list[float]]  # the image's stem, the class, the corners


def fvrt(*words: object) -> str:
    return subprocess.run([FVRT, *map(str, words)], capture_output=True, text=True).stdout


def images_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png")]


def by_labelimg(folder: Path) -> Iterator[Found]:
    for image in images_in(folder):
        if folder.name == "voc":
            reader = PascalVocReader(str(image.with_suffix(".xml")))
        elif folder.name == "createml":
            reader = CreateMLReader(str(image.with_suffix(".json")), str(image))
        else:
            pixels = QImageReader(str(image))
            pixels.setAutoTransform(True)
            reader = YoloReader(str(folder / "labels" / image.relative_to(folder / "images").with_suffix(".txt")), pixels.read())
        for label, points, *_ in reader.get_shapes():
            yield image.stem, label, [*points[0], *points[2]]


def by_ultralytics(folder: Path) -> Iterator[Found]:
    data = check_det_dataset(str(folder / "data.yaml"))
    for subset in {data[name] for name in ("train", "val", "test") if data.get(name)}:
        for entry in YOLODataset(subset, data=data, augment=False).labels:
            height, width = entry["shape"]
            for (label,), (x, y, w, h) in zip(entry["cls"], entry["bboxes"]):
                corners = [(x - w / 2) * width, (y - h / 2) * height, (x + w / 2) * width, (y + h / 2) * height]
                yield Path(entry["im_file"]).stem, data["names"][int(label)], corners


def by_pycocotools(folder: Path) -> Iterator[Found]:
    coco = COCO(folder / "annotations.json")
    for entry in coco.anns.values():
        x, y, w, h = entry["bbox"]
        image = folder / "images" / coco.imgs[entry["image_id"]]["file_name"]
        yield image.resolve(strict=True).stem, coco.cats[entry["category_id"]]["name"], [x, y, x + w, y + h]


def main() -> None:
    images = json.loads(fvrt("check", sys.argv[1], "--json"))["images"]
    ours = [(Path(path).stem, box["label"], box["xyxy"]) for path, boxes in images.items() for box in boxes]
    checks = [("voc", by_labelimg, 1.0), ("yolo", by_labelimg, 0.51), ("createml", by_labelimg, 0.01)]
    failed = False
    for name, read, tolerance in [*checks, ("yolo", by_ultralytics, 0.02), ("coco", by_pycocotools, 0.01)]:
        with tempfile.TemporaryDirectory() as scratch:
            fvrt("export", sys.argv[1], "--format", name, "--out", Path(scratch, name))
            theirs = list(read(Path(scratch, name)))
        missed = sum(
            not any(other[:2] == box[:2] and all(abs(a - b) <= tolerance for a, b in zip(box[2], other[2])) for other in theirs)
            for box in ours
        )
        print(f"{name} {read.__name__}: {len(theirs)} boxes of {len(ours)}, {missed} missed")
        failed = failed or missed > 0 or len(theirs) != len(ours)
    sys.exit(failed)


if __name__ == "__main__":
    main()
