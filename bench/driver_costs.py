#!/usr/bin/env python3
"""Times an empty dispatch, and a submit with its wait, on lanecraft's Vulkan driver and on lavapipe.

Exits with 1 if lanecraft takes over 2 microseconds for the first, or over 20 for the second. Needs cc,
glslangValidator and Vulkan's headers.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EMPTY_SHADER = "#version 450\nlayout(local_size_x = 64) in;\nvoid main() {}\n"
TARGETS = {"dispatch": 2.0, "submit": 20.0}


def costs(command: list[Path], manifest: str) -> dict[str, float]:
    environment = {**os.environ, "VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest}
    printed = subprocess.check_output(command, env=environment, text=True)
    return {name: float(cost) for name, cost in (line.split("\t") for line in printed.splitlines())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lavapipe", help="lavapipe's ICD manifest")
    parser.add_argument("--lanecraft", type=Path, default=HERE.parent / "target/release/lanecraft")
    options = parser.parse_args()
    manifest = subprocess.check_output([options.lanecraft, "exec", "--manifest"], text=True).strip()
    with tempfile.TemporaryDirectory() as scratch:
        program, source, spirv = (Path(scratch) / name for name in ("driver_costs", "empty.comp", "empty.spv"))
        source.write_text(EMPTY_SHADER)
        subprocess.run(["glslangValidator", "--quiet", "-V", source, "-o", spirv], check=True)
        subprocess.run(["cc", "-O2", HERE / "driver_costs.c", "-o", program, "-lvulkan"], check=True)
        ours, peer = (costs([program, spirv], driver) for driver in (manifest, options.lavapipe))
    print(f"{'microseconds':32}{'lanecraft':>10}{'lavapipe':>10}")
    for name, cost in ours.items():
        print(f"{name:32}{cost:10.2f}{peer[name]:10.2f}")
    return 0 if all(cost < TARGETS[name.partition(",")[0]] for name, cost in ours.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
