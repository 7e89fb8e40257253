#!/usr/bin/env python3
"""Times each feature through Rust, Python and the command, on a small and a large input, with warm caches.

Run it with the Python that has lanecraft installed. Rust and Python start from data in memory. The command is a whole
process, which reads and writes files.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lanecraft
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(sys.executable).with_name("lanecraft")
SIDES = (16, 2048)
SCALE = """#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Arguments { float factor; };
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
void main() { y[gl_GlobalInvocationID.x] = factor * x[gl_GlobalInvocationID.x]; }
"""
SCRIPT = """#!amber
SHADER compute scale GLSL FILE scale.comp
BUFFER factor DATA_TYPE float DATA 2 END
BUFFER x DATA_TYPE float SIZE {count} FILL 1
BUFFER y DATA_TYPE float SIZE {count} FILL 0
BUFFER twos DATA_TYPE float SIZE {count} FILL 2
PIPELINE compute pipeline
  ATTACH scale
  BIND BUFFER factor AS push_constant
  BIND BUFFER x AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER y AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN pipeline {groups} 1 1
EXPECT y EQ_BUFFER twos
"""


def median_seconds(call: Callable[[], object]) -> float:
    start, runs = time.perf_counter(), list[float]()
    while len(runs) < 5 or time.perf_counter() - start < 0.7:
        begun = time.perf_counter()
        call()
        runs.append(time.perf_counter() - begun)
    return statistics.median(runs)


def features(folder: Path, side: int) -> dict[str, tuple[Callable[[], object], str]]:
    """Writes the files, and gives each feature's call in Python and its arguments to the command."""
    count = side * side
    x, y = np.random.default_rng(0).random(count, np.float32), np.zeros(count, np.float32)
    pixels = x.view(np.uint8).reshape(side, side, 4)
    np.save(folder / "x.npy", x)
    np.save(folder / "pixels.npy", pixels)
    (folder / "scale.comp").write_text(SCALE)
    (folder / "scale.amber").write_text(SCRIPT.format(count=count, groups=count // 64))
    (folder / "blur.comp").write_text((ROOT / "examples/blur.comp").read_text())
    scale, blur = lanecraft.Shader(folder / "scale.comp"), lanecraft.Shader(folder / "blur.comp")
    job = f"scale.comp --invocations {count} --in factor=2 --in x=x.npy --in y=zeros:{count}"
    return {
        "run": (lambda: scale.run(invocations=count, factor=2, x=x, y=y), f"run {job} --out y=out.npy"),
        "check": (lambda: scale.check(invocations=count, factor=2, x=x, y=y), f"check {job}"),
        "blur": (lambda: blur.run(source=pixels), "run blur.comp --in source=pixels.npy --out target=out.npy"),
        "argmax": (lambda: lanecraft.argmax(x), "kernel argmax x.npy out.npy"),
        "scan": (lambda: lanecraft.scan(x), "kernel scan x.npy out.npy"),
        "restride": (lambda: lanecraft.restride(x, 4, 3), "kernel restride x.npy out.npy --from 4 --to 3"),
        "script": (lambda: lanecraft.run_script(folder / "scale.amber"), "test scale.amber"),
    }


def main() -> None:
    rows: dict[str, list[float]] = {}
    for side in SIDES:
        with tempfile.TemporaryDirectory() as folder:
            calls = features(Path(folder), side)
            bench = [
                "cargo",
                "bench",
                "--quiet",
                "-p",
                "lanecraft",
                "-p",
                "lanecraft-cli",
                "--bench",
                "interfaces",
                "--",
                folder,
                str(side),
            ]
            for name, seconds in map(str.split, subprocess.check_output(bench, cwd=ROOT, text=True).splitlines()):
                call, arguments = calls[name]
                process = partial(
                    subprocess.run, [COMMAND, *arguments.split()], cwd=folder, capture_output=True, check=True
                )
                rows.setdefault(name, []).extend([float(seconds), median_seconds(call), median_seconds(process)])
    print("| feature | small: Rust | Python | command | large: Rust | Python | command |\n|---|" + "--:|" * 6)
    for name, times in rows.items():
        print(f"| {name} | " + " | ".join(f"{float(f'{1000 * seconds:.2g}'):g}" for seconds in times) + " |")


if __name__ == "__main__":
    main()
