"""Checks and times the CUDA worker on this machine's GPU, in under ten minutes.

Run it from the folder that `./run gpu-check` makes. It needs PyTorch 2.11 and CUDA's
compute-sanitizer; the peer also needs transformers and scipy. The exit status is 0 if every check
passed. Missed speed targets are reported and do not change it.
"""

import argparse
import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORKER = str(HERE / "fvrt-worker" / "fvrt-worker")
SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")


class Failure(Exception):
    pass


def run(command: list[str], deadline: float, given: bytes = b"", **environment: str) -> str:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | environment, start_new_session=True
    ) as process:
        try:
            out, err = process.communicate(given, max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Failure("ran out of time") from None
    if process.returncode != 0:
        raise Failure(f"exit status {process.returncode}: {(out[:1500] + err[-1500:]).decode(errors='replace')}")
    return out.decode()


def disc(side: int, centre: float, colour: tuple[int, int, int]) -> bytes:
    """A request for `--predict`: a fruit-coloured disc on green."""
    pixels = (
        colour if (x - centre * side) ** 2 + (y - side / 2) ** 2 < (side / 7) ** 2 else (60, 110, 50)
        for y in range(side)
        for x in range(side)
    )
    return struct.pack("=ii", side, side) + b"".join(map(bytes, pixels))


class Check:
    def __init__(self, rehearsal: bool, scratch: Path, out: Path) -> None:
        self.rehearsal = rehearsal
        self.device = ["--device", "cpu" if rehearsal else "0"]
        self.size = ["--size", "128" if rehearsal else "640"]
        self.scratch = scratch
        self.out = out
        self.results: dict[str, Any] = {}
        self.failures: dict[str, str] = {}
        self.deadline = 0.0

    def step(self, name: str, work: Callable[[], object]) -> None:
        start = time.monotonic()
        try:
            self.results[name] = work()
            verdict = json.dumps(self.results[name])[:150]
        except (Failure, OSError) as error:
            self.failures[name] = str(error)
            verdict = f"FAILED: {error}"
        print(f"{name} ({time.monotonic() - start:.0f} s): {verdict}", flush=True)

    def save(self) -> None:
        self.out.write_text(json.dumps({"results": self.results, "failures": self.failures}, indent=1))

    def kernels(self, *more: str) -> str:
        return run([WORKER, "--check", *self.device, *self.size, *more], self.deadline).strip()

    def sanitized(self, tool: str) -> str:
        program = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
        command = [program, "--tool", tool, "--error-exitcode", "3", "--target-processes", "all"]
        command += ["--report-api-errors", "no"]
        if tool != "initcheck":  # which must see libtorch's kernels write
            command += ["--kernel-name", "kns=fvrt"]
        if self.rehearsal:
            command += ["--require-cuda-init", "no"]
        command += [WORKER, "--check", *self.device, "--size", "64"]
        try:
            return run(command, self.deadline, PYTORCH_NO_CUDA_MEMORY_CACHING="1").splitlines()[-1]
        except Failure as error:
            if "Device not supported" not in str(error):
                raise
            return "NOT RUN: compute-sanitizer does not support this device or sandbox"

    def train(self, source: str, name: str, device: list[str]) -> dict[str, Any]:
        folder = shutil.copytree(HERE / source, self.scratch / name)
        run([WORKER, str(folder), *device], self.deadline)
        events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
        losses = [event["loss"] for event in events if event["event"] == "progress"]
        score = [event["map50"] for event in events if event["event"] == "scored"][-1]
        notices = [event["message"] for event in events if event["event"] == "notice"]
        summary = {"device": events[0]["message"], "updates": events[-1]["step"], "map50": score}
        summary |= {"first_loss": losses[0], "last_loss": losses[-1], "notices": notices}
        learnt = score > 0.5 if source == "n" else losses[-1] < losses[0]
        if events[-1]["event"] != "finished" or notices or not learnt:
            raise Failure(json.dumps(summary))
        return summary

    def predictions(self) -> dict[str, float]:
        """Two images, so that the second replays the CUDA graph on new pixels."""
        images = disc(192, 0.3, (200, 30, 30)) + disc(192, 0.7, (240, 150, 20))

        def best(*options: str) -> list[float]:
            command = [WORKER, "--predict", str(self.scratch / "n" / "model.safetensors"), *options]
            lines = run(command, self.deadline, images).splitlines()[2:]
            return [value for line in lines for value in json.loads(line)[0][1:]]

        expected = best("--device", "cpu")
        gaps = {}
        for precision, tolerance in (("float32", 0.002), ("auto", 0.1)):
            found = best(*self.device, "--precision", precision)
            gaps[precision] = max(abs(a - b) for a, b in zip(found, expected, strict=True))
            if not gaps[precision] < tolerance:
                raise Failure(f"{precision} gave {found}, and the CPU {expected}")
        return gaps

    def ours(self, model: str, *more: str) -> Any:
        return json.loads(run([WORKER, "--bench", model, *self.device, *self.size, *more], self.deadline))

    def peer(self, *more: str) -> Any:
        device = ["--device", "cpu"] if self.rehearsal else ["--precision", "bfloat16"]
        command = [sys.executable, str(HERE / "peer.py"), "r34", *device, *self.size, *more]
        return json.loads(run(command, self.deadline).splitlines()[-1])

    def limits(self) -> dict[str, float]:
        """Exponentials a second, at 16 a clock in each multiprocessor, and copied bytes a second."""
        import torch

        if self.rehearsal:
            return {"exponentials": 1e10, "bytes": 1e10}
        gpu = torch.cuda.get_device_properties(0)
        block = torch.empty(1 << 29, dtype=torch.uint8, device="cuda")
        copy = block.clone()
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(20):
            copy.copy_(block)
        torch.cuda.synchronize()
        rate = 40 * block.numel() / (time.perf_counter() - start)
        return {"exponentials": 16e3 * gpu.multi_processor_count * gpu.clock_rate, "bytes": rate}

    def correctness(self) -> None:
        gpus = json.loads(run([WORKER, "--devices"], self.deadline))
        print(gpus, flush=True)
        steps: dict[str, Callable[[], object]] = {
            "train n": partial(self.train, "n", "n", self.device),
            "train T": partial(self.train, "t", "t", self.device),
            "kernels": partial(self.kernels, "--nccl"),
            "kernels in float32": partial(self.kernels, "--precision", "float32"),
        }
        steps |= {tool: partial(self.sanitized, tool) for tool in SANITIZERS}
        if len(gpus["gpus"]) > 1:
            steps["train n on two GPUs"] = partial(self.train, "n", "pair", ["--device", "0,1"])
        with ThreadPoolExecutor(1 if self.rehearsal else len(steps) + 2) as pool:
            if not self.rehearsal:  # fills the compiler's cache for the timings
                pool.submit(self.peer, "--compile")
                pool.submit(self.peer, "--compile", "--train", "--batch", "8")
            list(pool.map(self.step, steps, steps.values()))

    def timings(self) -> None:
        training = ["--train", "--batch", "8"]
        steps: dict[str, Callable[[], object]] = {
            "predictions": self.predictions,
            "T": partial(self.ours, "fvrt-detr-t"),
            "B": partial(self.ours, "fvrt-detr-b"),
            "L": partial(self.ours, "fvrt-detr-l"),
            "T training": partial(self.ours, "fvrt-detr-t", *training),
            "scan": partial(self.ours, "scan", "--batch", "8"),
            "limits": self.limits,
            "peer": self.peer,
            "peer training": partial(self.peer, *training),
            "peer compiled": partial(self.peer, "--compile"),
            "peer training compiled": partial(self.peer, *training, "--compile"),
        }
        for name, work in steps.items():
            self.step(name, work)
            self.save()

    def report(self) -> None:
        found = self.results

        def lead(ours: str, peer: str) -> float:
            return float(found[ours]["fps"] / found[peer]["fps"])

        def scan() -> float:
            timed, limit = found["scan"], found["limits"]
            least = max(timed["updates"] / limit["exponentials"], timed["bytes"] / limit["bytes"])
            return float(timed["latency_ms"] / 1000 / least)

        rows: list[tuple[str, str, Callable[[], float]]] = [
            ("T, images a second", "500", lambda: float(found["T"]["fps"])),
            ("B, images a second", "300", lambda: float(found["B"]["fps"])),
            ("L, images a second", "190", lambda: float(found["L"]["fps"])),
            ("T over eager R34, inference", "2", partial(lead, "T", "peer")),
            ("T over compiled R34, inference", "2", partial(lead, "T", "peer compiled")),
            ("T over eager R34, training", "2", partial(lead, "T training", "peer training")),
            ("T over compiled R34, training", "2", partial(lead, "T training", "peer training compiled")),
            ("GB to train T at batch 8", "under 12", lambda: float(found["T training"]["peak_bytes"] / 1e9)),
            ("Scan's time over its limit", "under 2", scan),
        ]
        print("\nA rehearsal on the CPU, whose figures mean nothing:" if self.rehearsal else "")
        for title, target, measure in rows:
            try:
                value = f"{measure():.2f}"
            except KeyError:
                value = "not measured"
            print(f"{title:34}{value:>14}   H100 target: {target}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"), help="where all results go")
    parser.add_argument("--rehearse", action="store_true", help="go through every step on the CPU")
    options = parser.parse_args()
    start = time.monotonic()
    slowness = 10 if options.rehearse else 1
    with tempfile.TemporaryDirectory() as scratch:
        check = Check(options.rehearse, Path(scratch), options.out)
        check.deadline = start + 270 * slowness
        check.correctness()
        check.save()
        check.deadline = start + 570 * slowness
        check.timings()
    check.report()
    ours = [name for name in check.failures if not name.startswith("peer")]
    print("Failed: " + ", ".join(ours) if ours else "Every check passed.")
    return 1 if ours else 0


if __name__ == "__main__":
    sys.exit(main())
