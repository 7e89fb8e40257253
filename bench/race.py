#!/usr/bin/env python3
"""Races lanecraft's driver against lavapipe through the same Vulkan program, and checks every result with NumPy.

lavapipe runs at both of its vector widths, without robust access, and its better time counts. lanecraft runs at its
default settings, with bounds checks. Needs numpy, cc, glslangValidator and Vulkan's headers.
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

import image_workloads
import more_workloads
import numpy as np
import workloads
from chart import draw
from workloads import Workload

HERE = Path(__file__).resolve().parent
COLD_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "LANECRAFT_CACHE": "off"}
SUITES = {"race": workloads.WORKLOADS, "more": more_workloads.WORKLOADS, "images": image_workloads.WORKLOADS}
LAVAPIPE_WIDTHS = ("256", "512")
RUNS = "15"


@dataclass
class Timing:
    best_ms: float
    first_result_ms: float
    peak_mb: float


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

    def run(self, vkrun: Path, manifest: Path | str, settings: dict[str, str]) -> Timing | None:
        """The driver's timing, if it runs and its result is right."""
        self.result.unlink(missing_ok=True)
        command = [str(vkrun), str(self.spirv), self.groups, RUNS, "1", *(f"{s}:{p}" for s, p in self.files.items())]
        environment = {**os.environ, "VK_DRIVER_FILES": str(manifest), "VK_ICD_FILENAMES": str(manifest), **settings}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode or not self.work.accepts(
            np.fromfile(self.result, self.work.buffers[self.work.output].dtype)
        ):
            print(done.stderr or "wrong result", file=sys.stderr)
            return None
        timing = json.loads(done.stdout)
        return Timing(timing["best_ms"], timing["first_result_ms"], timing["peak_kb"] / 1024)


def row(name: str, cold: Timing, warm: Timing, alone: Timing, peers: list[Timing]) -> tuple[float, str]:
    """The speed-up, and a row of the table. Each of lavapipe's figures is that of its better width."""
    best, peer = min(cold.best_ms, warm.best_ms), min(it.best_ms for it in peers)
    first = f"{cold.first_result_ms:.0f} / {warm.first_result_ms:.1f} / {min(it.first_result_ms for it in peers):.0f}"
    memory = f"{cold.peak_mb:.0f} / {min(it.peak_mb for it in peers):.0f}"
    cells = [name, f"{best:.2f}", f"{peer:.2f}", f"{peer / best:.1f}x", first, f"{alone.best_ms / best:.2f}x", memory]
    return peer / best, f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lavapipe", type=Path, help="lavapipe's ICD manifest")
    parser.add_argument("--lanecraft", type=Path, default=HERE.parent / "target/release/lanecraft")
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="NAME,...")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    options = parser.parse_args()
    manifest = subprocess.check_output([options.lanecraft, "exec", "--manifest"], text=True).strip()
    ratios: dict[str, dict[str, float]] = {suite: {} for suite in SUITES}
    sound = True
    print("| workload | lanecraft | lavapipe | speed-up | first result: cold / warm / lavapipe | threads | peak MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        vkrun, cached = Path(scratch) / "vkrun", {"LANECRAFT_CACHE": f"{scratch}/cache"}
        subprocess.run(["cc", "-O2", HERE / "vkrun.c", "-o", vkrun, "-lvulkan"], check=True)
        for suite, builders in SUITES.items():
            for name in (name for name in builders if not options.only or name in options.only):
                work = builders[name](np.random.default_rng(0))
                if not work.shader.exists():
                    print(f"| {name} | skipped: {work.shader} is missing |")
                    continue
                race = Race(work, Path(scratch))
                cold = race.run(vkrun, manifest, COLD_CACHES)
                alone = race.run(vkrun, manifest, {**cached, "LANECRAFT_THREADS": "1"})
                warm = race.run(vkrun, manifest, cached)
                widths = [{**COLD_CACHES, "LP_NATIVE_VECTOR_WIDTH": width} for width in LAVAPIPE_WIDTHS]
                peers = [timing for width in widths if (timing := race.run(vkrun, options.lavapipe, width))]
                if cold and alone and warm and peers:
                    ratios[suite][name], line = row(name, cold, warm, alone, peers)
                else:
                    sound, line = False, f"| {name} | FAILED |"
                print(line, flush=True)
            if found := ratios[suite].values():
                print(f"| **geometric mean of {len(found)}** | | | **{statistics.geometric_mean(found):.1f}x** | | | |")
    if options.chart:
        options.chart.write_text(draw(list(ratios.values())))
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
