"""Measures how compile time and memory grow with a shader's size, for docs/limits.md.

usage: bench/scaling.py LANECRAFT [--shapes a,b] [--scales 1,3,10] [--devices cpu,interpreter] [--keep FOLDER]
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

HEAD = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[64];
void main() {
    uint i = gl_LocalInvocationIndex;
    float a = data[i], b = data[i + 64];
"""
TAIL = "    data[i] = a + b;\n}\n"

# Each shape's step, and how many steps make about 5,625 instructions, as llama.cpp's largest shader has. Lines, names
# and the loads and stores of local variables are not counted, since its build strips and optimises them.
SHAPES = {
    "straight": ("a = a * data[i + {n}u] + b; b = max(b * {n}.5, a) - a;", 560),
    "branches": ("if (a > {n}.5) {{ b += data[i + {n}u]; }} else {{ a = a * b + 1.0; data[i + {n}u] = a; }}", 280),
    "loops": ("for (uint k = i; k < uint(b) % {n}u; k += 3u) {{ a += data[k + {n}u]; }} b -= a;", 230),
    "barriers": ("tile[i] = a; barrier(); a = tile[(i + {n}u) % 64u] * b + subgroupAdd(b); b -= a; barrier();", 400),
}


def measure(command: list[str]) -> str:
    """Processor time and peak memory, with those of the processes that it starts."""
    environment = {**os.environ, "LANECRAFT_CACHE": "off", "LANECRAFT_THREADS": "1"}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lanecraft")
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--scales", default="1,3,10")
    parser.add_argument("--devices", default="interpreter,cpu")
    parser.add_argument("--keep", help="write the shaders to this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for device in options.devices.split(","):
            for shape in options.shapes.split(","):
                (step, count), cells = SHAPES[shape], []
                for scale in options.scales.split(","):
                    shader = Path(options.keep or folder, f"{shape}_{scale}.comp")
                    steps = (f"    {step.format(n=n + 1)}\n" for n in range(int(count * float(scale))))
                    shader.write_text(HEAD + "".join(steps) + TAIL)
                    run = [options.lanecraft, "run", str(shader), "--in=data=zeros:65536", f"--device={device}"]
                    cells.append(measure(run))
                print(f"| `{device}` | {shape} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
