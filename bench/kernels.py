#!/usr/bin/env python3
"""Times `lanecraft kernel` beside NumPy on the CPU, or beside PyTorch and a plain copy on a GPU.

Every result, the peers' too, is checked with NumPy. Both sides time the work alone, on data that is already on the
device, and the median counts. Needs numpy, and torch for a GPU.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from kernel_cases import SUITES, Case
from kernel_peers import NumPyPeer, Peer, TorchPeer

HERE = Path(__file__).resolve().parent


def time_lanecraft(case: Case, options: argparse.Namespace, runs: int, folder: Path) -> float | None:
    """The median in milliseconds, if the command succeeds and its result is right."""
    files = [folder / f"{number}.npy" for number in range(len(case.inputs) + 1)]
    for path, array in zip(files, case.inputs, strict=False):
        np.save(path, array)
    files[-1].unlink(missing_ok=True)
    timing = ["--device", options.device, "--bench", "--runs", str(runs), "--format", "json"]
    command = [options.lanecraft, "kernel", case.kernel, *files, *case.options, *timing]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        return None
    return float(json.loads(done.stdout)["median_ms"]) if case.accepts(np.load(files[-1], mmap_mode="r")) else None


def race(case: Case, peer: Peer, options: argparse.Namespace, folder: Path) -> float | None:
    """Prints a row, and gives how many times faster than the peer lanecraft is."""
    runs = options.runs or (min(max(2**31 // case.bytes_moved(), 7), 1000) if options.device == "cpu" else 100)
    ours = time_lanecraft(case, options, runs, folder)
    theirs, result = peer.time(case, runs)
    if ours is None or not case.accepts(result, by_peer=True):
        print(f"| {case.name} | wrong result from {'lanecraft' if ours is None else peer.name} |", flush=True)
        return None
    copy = peer.time_copy(case.bytes_moved(), runs)
    cells = [case.name, f"{ours:.4f}", f"{theirs:.4f}", f"{theirs / ours:.2f}x", f"{copy:.4f}", f"{copy / ours:.0%}"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return theirs / ours


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; all by default")
    parser.add_argument("--device", default="cpu", help="cpu, or the GPU that PyTorch uses: gpu or vulkan:N")
    parser.add_argument("--lanecraft", type=Path, default=HERE.parent / "target/release/lanecraft")
    parser.add_argument("--runs", type=int, help="timed runs of each; by default 7 to 1000 by size, or 100 on a GPU")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the cases whose name has this text")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {', '.join(sorted(unknown))}")
    peer: Peer = NumPyPeer() if options.device == "cpu" else TorchPeer()
    print(f"lanecraft on {options.device} beside {peer.describe()}, with {os.cpu_count()} CPU cores; times in ms")

    all_right = True
    with tempfile.TemporaryDirectory() as folder:
        for suite in options.suites or SUITES:
            print(f"\n| {suite} | lanecraft | {peer.name} | speed-up | copy | of copy speed |\n{'|---' * 6}|")
            cases = (make() for make in SUITES[suite])
            ratios = [race(case, peer, options, Path(folder)) for case in cases if options.only in case.name]
            all_right &= None not in ratios
            if right := [ratio for ratio in ratios if ratio is not None]:
                print(f"\ngeometric mean {statistics.geometric_mean(right):.2f}x, least {min(right):.2f}x")
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
