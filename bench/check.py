#!/usr/bin/env python3
"""Times `lanecraft check` beside Oclgrind's race and initialisation checks, on the same kernels.

Each time is a whole process. Needs Oclgrind.
"""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass
class Case:
    """A kernel that is in shaders/ as both GLSL and OpenCL C. It reads two buffers of floats and writes a third."""

    name: str
    elements: int
    invocations: tuple[int, int]
    workgroup: tuple[int, int]
    arguments: dict[str, float]
    label: str

    def lanecraft(self, program: Path, options: list[str]) -> list[str]:
        inputs = [f"--in={name}={value}" for name, value in self.arguments.items()]
        inputs += [f"--in=0:{binding}=random:{self.elements}" for binding in (1, 2)] + [
            f"--in=0:3=zeros:{self.elements}"
        ]
        launch = ["--invocations", ",".join(map(str, self.invocations))]
        return [str(program), "check", str(HERE / "shaders" / f"{self.name}.comp"), *launch, *inputs, *options]

    def oclgrind(self, folder: Path) -> list[str]:
        sizes = [f"{x} {y} 1" for x, y in (self.invocations, self.workgroup)]
        scalars = [f"<size=4> {value}" for value in self.arguments.values()]
        buffers = [f"<size={4 * self.elements} fill=0.5>"] * 3
        simulation = folder / "kernel.sim"
        simulation.write_text(
            "\n".join([str(HERE / "shaders" / f"{self.name}.cl"), self.name, *sizes, *scalars, *buffers, ""])
        )
        return ["oclgrind-kernel", "--data-races", "--uninitialized", str(simulation)]


def saxpy(n: int) -> Case:
    return Case("saxpy", n, (n, 1), (256, 1), {"n": n, "a": 2.5}, f"saxpy {n}")


def matmul(n: int) -> Case:
    return Case("matmul", n * n, (n, n), (16, 16), {"n": n}, f"matmul {n}")


def measure(command: list[str], runs: int) -> tuple[float, float]:
    """The best seconds, and the peak megabytes, of a command that must find nothing."""
    best = (float("inf"), 0.0)
    for _ in range(runs):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            assert process.stdout
            lines = [
                line for line in process.stdout if line.strip() and not line.startswith(("launch:", "no findings"))
            ]
            _, status, usage = os.wait4(process.pid, 0)
        if status or lines:
            raise SystemExit(f"{command[0]} failed or found something:\n{''.join(lines[:20])}")
        best = min(best, (time.perf_counter() - start, usage.ru_maxrss / 1024))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lanecraft", type=Path, default=HERE.parent / "target/release/lanecraft")
    program = parser.parse_args().lanecraft
    print(f"{'s (MB)':16}{'one pass':>16}{'default sweep':>16}{'Oclgrind':>16}")
    with tempfile.TemporaryDirectory() as folder:
        for case, beside_oclgrind in [
            (saxpy(1 << 20), True),
            (matmul(128), True),
            (saxpy(10 << 20), False),
            (matmul(272), False),
        ]:
            timings = [measure(case.lanecraft(program, options), 3) for options in (["--subgroup-size", "32"], [])]
            timings += [measure(case.oclgrind(Path(folder)), 1)] if beside_oclgrind else []
            cells = "".join(f"{f'{seconds:.3f} ({megabytes:.0f})':>16}" for seconds, megabytes in timings)
            ratios = (
                "".join(f"{timings[2][0] / seconds:7.0f}x" for seconds, _ in timings[:2]) if beside_oclgrind else ""
            )
            print(f"{case.label:16}{cells}{ratios}", flush=True)


if __name__ == "__main__":
    main()
