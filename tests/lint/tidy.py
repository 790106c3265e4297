"""Runs clang-tidy on each source file that has not already passed in its present form.

A pass is remembered in the user's cache under a hash of the file, the project headers that it
includes, its flags, the checks and clang-tidy's version.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fvrt" / "tidy"
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def project_files(source: Path) -> list[Path]:
    found = [source]
    for path in found:
        for name in INCLUDE.findall(path.read_text(encoding="utf-8")):
            if (ROOT / name).exists() and ROOT / name not in found:
                found.append(ROOT / name)
    return found


def clang_flags(command: str) -> list[str]:
    """The build's flags, less GCC's warnings, its precompiled header and its output."""
    words = iter(shlex.split(command)[1:])
    flags = []
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif not word.startswith("-W"):
            flags.append(word)
    return flags


def check(source: Path, flags: list[str], setup: bytes) -> bool:
    digest = hashlib.sha256(setup + " ".join(flags).replace(str(ROOT), "").encode())
    for path in project_files(source):
        digest.update(path.read_bytes())
    passed = CACHE / digest.hexdigest()
    if passed.exists():
        return True
    command = ["clang-tidy", "--quiet", f"--header-filter=^{re.escape(str(ROOT))}/[^b]"]
    result = subprocess.run([*command, str(source), "--", *flags], capture_output=True, text=True)
    verdict = "passed" if result.returncode == 0 else "FAILED\n" + result.stdout + result.stderr
    print(f"clang-tidy {source.relative_to(ROOT)}: {verdict}", flush=True)
    if result.returncode == 0:
        passed.touch()
    return result.returncode == 0


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"]).splitlines()[0]
    setup = version + (ROOT / ".clang-tidy").read_bytes()
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text(encoding="utf-8"))
    sources = {
        Path(entry["file"]): clang_flags(entry["command"])
        for entry in entries
        if not Path(entry["file"]).is_relative_to(ROOT / "build")
        # Kernels are linted through their plain host build.
        and "-x cu " not in entry["command"]
        and "-fsanitize" not in entry["command"]
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: check(source, sources[source], setup), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
