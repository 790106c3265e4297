"""Times our models and their peers on the CPU in turns, and prints a Markdown table.

Each round runs both sides of a row one after the other, so that a busy machine slows them alike.
Times and ratios are medians over the rounds. Run it with a Python that has the peers.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PREDICT: list[str] = []
TRAIN = ["--train", "--batch", "4"]

# Our model, the peer's, what both are told, and whether factors are bfloat16.
ROWS = [
    ("fvrt-detr-t", "r34", PREDICT, False),
    ("fvrt-detr-b", "r50", PREDICT, False),
    ("fvrt-detr-l", "r101", PREDICT, False),
    ("rt-detr-r18", "r18", PREDICT, False),
    ("fvrt-detr-t", "r34", PREDICT, True),
    ("fvrt-detr-t", "r34", TRAIN, False),
    ("rt-detr-r18", "r18", TRAIN, False),
]


def latency(command: list[str]) -> float:
    return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["latency_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worker", default=str(HERE.parents[1] / "build/bin/fvrt-worker"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, nargs="+", default=range(len(ROWS)), help="numbered from 0")
    options = parser.parse_args()

    print("| Job | Ours, ms | PyTorch | Ratio (range) | ONNX Runtime | Ratio (range) |\n|---|--:|--:|--:|--:|--:|")
    for model, peer, job, narrow in (ROWS[row] for row in options.rows):
        ours = [options.worker, "--bench", model, "--classes", "40", "--size", "640", "--device", "cpu", *job]
        theirs = [sys.executable, str(HERE / "peer.py"), peer, "--device", "cpu", *job]
        sides = [
            [*theirs, "--precision", "bfloat16" if narrow else "float32"],
            [*ours, "--precision", "auto" if narrow else "float32"],
        ]
        if not job and not narrow:
            sides.append([*theirs, "--onnx"])
        pytorch, own, *onnx = zip(*([latency(side) for side in sides] for _ in range(options.rounds)))
        cells = [f"{model} against {peer} {' '.join(job)}{' in bfloat16' * narrow}", f"{statistics.median(own):.0f}"]
        for other in [pytorch, *onnx]:
            ratios = [slow / fast for slow, fast in zip(other, own)]
            cells.append(f"{statistics.median(other):.0f}")
            cells.append(f"{statistics.median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
