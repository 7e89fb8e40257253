#!/usr/bin/env python3
"""Races lanecraft's `cpu` device against lavapipe on the same SPIR-V, and checks every result with NumPy.

lavapipe runs at both of its vector widths, without robust access, and its better time counts. lanecraft runs at its
default settings, with bounds checks. Caches are off. Needs numpy, cc, glslangValidator and Vulkan's headers.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from workloads import WORKLOADS, Workload

HERE = Path(__file__).resolve().parent
COLD_CACHES = {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true", "LANECRAFT_CACHE": "off"}
LAVAPIPE_WIDTHS = ("256", "512")
RUNS = "15"


@dataclass
class Timing:
    best_ms: float
    first_result_ms: float


class Race:
    """One workload, with its SPIR-V and buffers written to a folder."""

    def __init__(self, work: Workload, folder: Path) -> None:
        self.work, self.spirv = work, folder / "shader.spv"
        self.files = {slot: folder / slot.replace(":", "_") for slot in work.buffers}
        self.result = self.files[work.output].with_suffix(".out")
        self.groups = ",".join(map(str, (*work.groups, 1, 1)[:3]))
        source = work.shader.read_text()
        (folder / "shader.comp").write_text(source if "#version" in source else "#version 450\n" + source)
        defines = [f"-D{define}" for define in work.defines]
        compiler = ["glslangValidator", "--quiet", "-V", "--target-env", "vulkan1.2", *defines]
        subprocess.run([*compiler, "shader.comp", "-o", self.spirv], cwd=folder, check=True)
        for slot, array in work.buffers.items():
            array.tofile(self.files[slot])

    def checked(self, command: list[str], environment: dict[str, str]) -> str | None:
        """The command's output, if it succeeds and its result is right."""
        self.result.unlink(missing_ok=True)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stderr, file=sys.stderr)
            return None
        right = self.work.accepts(np.fromfile(self.result, self.work.buffers[self.work.output].dtype))
        return done.stdout if right else None

    def lanecraft(self, program: Path) -> Timing | None:
        inputs = [f"--in={slot.rpartition(':')[0]}={path}" for slot, path in self.files.items()]
        output = f"--out={self.work.output.rpartition(':')[0]}={self.result}"
        options = ["--groups", self.groups, "--runs", RUNS, "--format", "json", output, *inputs]
        printed = self.checked([str(program), "bench", str(self.spirv), *options], COLD_CACHES)
        if printed is None:
            return None
        timing = json.loads(printed)["results"][0]
        return Timing(timing["min_ms"], timing["compile_ms"] + timing["max_ms"])

    def lavapipe(self, vkrun: Path, manifest: Path, width: str) -> Timing | None:
        environment = {**COLD_CACHES, "VK_ICD_FILENAMES": str(manifest), "LP_NATIVE_VECTOR_WIDTH": width}
        bindings = [f"{slot}:{path}" for slot, path in self.files.items()]
        printed = self.checked([str(vkrun), str(self.spirv), self.groups, RUNS, "1", *bindings], environment)
        if printed is None:
            return None
        timing = json.loads(printed)
        return Timing(timing["best_ms"], timing["first_result_ms"])


def cell(timing: Timing | None) -> str:
    return f"{timing.best_ms:.2f} ({timing.first_result_ms:.0f})" if timing else "FAILED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lavapipe", type=Path, help="lavapipe's ICD manifest")
    parser.add_argument("--lanecraft", type=Path, default=HERE.parent / "target/release/lanecraft")
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(WORKLOADS), metavar="NAME,...")
    options = parser.parse_args()
    ratios: list[float] = []
    sound = True
    labels = ["lanecraft", *(f"lavapipe {width}" for width in LAVAPIPE_WIDTHS)]
    print(f"{'ms (first result)':18}" + "".join(f"{label:>16}" for label in labels))
    with tempfile.TemporaryDirectory() as scratch:
        vkrun = Path(scratch) / "vkrun"
        subprocess.run(["cc", "-O2", HERE / "vkrun.c", "-o", vkrun, "-lvulkan"], check=True)
        for name in options.only:
            work = WORKLOADS[name](np.random.default_rng(0))
            if not work.shader.exists():
                print(f"{name:18} skipped: {work.shader} is missing")
                continue
            race = Race(work, Path(scratch))
            ours = race.lanecraft(options.lanecraft)
            peers = [race.lavapipe(vkrun, options.lavapipe, width) for width in LAVAPIPE_WIDTHS]
            line = f"{name:18}" + "".join(f"{cell(timing):>16}" for timing in (ours, *peers))
            if ours and any(peers):
                ratios.append(min(peer.best_ms for peer in peers if peer) / ours.best_ms)
                line += f"{ratios[-1]:9.1f}x"
            else:
                sound = False
            print(line, flush=True)
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x, of {len(ratios)}")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
