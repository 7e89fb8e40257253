"""The libraries that kernels.py measures against."""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from kernel_cases import Array, Case, random


class Peer(Protocol):
    name: str

    def describe(self) -> str: ...

    def time(self, case: Case, runs: int) -> tuple[float, Array]:
        """The median in milliseconds, and the result."""

    def time_copy(self, bytes_moved: int, runs: int) -> float:
        """The median of a plain copy that reads half of the bytes and writes the other half."""


class NumPyPeer:
    name = "NumPy"

    def describe(self) -> str:
        return f"NumPy {np.__version__}"

    def time(self, case: Case, runs: int) -> tuple[float, Array]:
        out = np.zeros_like(case.expected)
        return self.median(lambda: case.with_numpy(case.inputs, out), runs), case.with_numpy(case.inputs, out)

    def time_copy(self, bytes_moved: int, runs: int) -> float:
        source, target = random("uint8", bytes_moved // 2), np.zeros(bytes_moved // 2, np.uint8)
        return self.median(lambda: np.copyto(target, source), runs)

    @staticmethod
    def median(work: Callable[[], Any], runs: int) -> float:
        def once() -> float:
            start = time.perf_counter()
            work()
            return 1e3 * (time.perf_counter() - start)

        work()
        return statistics.median(once() for _ in range(runs))


class TorchPeer:
    name = "PyTorch"
    BUSY_CYCLES = 400_000

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        # The driver keeps the clocks up while a CUDA context exists, and so both sides run at the same clocks.
        self.torch.zeros(1, device="cuda")

    def describe(self) -> str:
        return f"PyTorch {self.torch.__version__} on {self.torch.cuda.get_device_name()}"

    def time(self, case: Case, runs: int) -> tuple[float, Array]:
        inputs = [self.torch.from_numpy(array).cuda() for array in case.inputs]
        median = self.median(lambda: case.with_torch(self.torch, inputs), runs)
        return median, case.with_torch(self.torch, inputs).cpu().numpy()

    def time_copy(self, bytes_moved: int, runs: int) -> float:
        source = self.torch.rand(bytes_moved // 8, device="cuda")
        target = self.torch.empty_like(source)
        return self.median(lambda: target.copy_(source), runs)

    def median(self, work: Callable[[], Any], runs: int) -> float:
        def once() -> float:
            start, end = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
            # The device is kept busy while Python queues the work, so that only the device's time is counted.
            self.torch.cuda._sleep(self.BUSY_CYCLES)
            start.record()
            work()
            end.record()
            end.synchronize()
            return float(start.elapsed_time(end))

        work()
        return statistics.median(once() for _ in range(runs))
