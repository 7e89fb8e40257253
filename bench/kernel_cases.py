"""The jobs that kernels.py times, each as lanecraft, NumPy and PyTorch spell it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@cache
def random_pool(dtype: str) -> Array:
    """A prime number of elements, so that repeating them lines up with no row."""
    generator, count = np.random.default_rng(0), 8_388_617
    if np.dtype(dtype).kind == "f":
        return generator.random(count).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, np.dtype(dtype), endpoint=True)


def random(dtype: str, *shape: int) -> Array:
    count = math.prod(shape)
    return np.resize(random_pool(dtype)[:count], count).reshape(shape).copy()


class Case(ABC):
    def __init__(self, kernel: str, name: str, options: list[str]) -> None:
        self.kernel, self.name, self.options = kernel, f"{kernel} {name}", options

    @abstractmethod
    def make_inputs(self) -> list[Array]: ...

    @abstractmethod
    def with_numpy(self, inputs: list[Array], out: Array | None) -> Any:
        """Writes to `out` where NumPy can, so that it pays for no fresh pages either."""

    @abstractmethod
    def with_torch(self, torch: Any, inputs: list[Any]) -> Any: ...

    @cached_property
    def inputs(self) -> list[Array]:
        return self.make_inputs()

    @cached_property
    def expected(self) -> Array:
        return np.asarray(self.with_numpy(self.inputs, None))

    def accepts(self, found: Array, by_peer: bool = False) -> bool:
        return found.dtype == self.expected.dtype and np.array_equal(found, self.expected)

    def bytes_moved(self) -> int:
        """Each input read once, and the result written once."""
        return sum(array.nbytes for array in [*self.inputs, self.expected])


class Adding(Case):
    def accepts(self, found: Array, by_peer: bool = False) -> bool:
        """Floats are added in float64 to compare. NumPy adds one by one and loses more, so a peer is let off."""
        if found.dtype.kind != "f":
            return super().accepts(found)
        alike = (found.dtype, found.shape) == (self.expected.dtype, self.expected.shape)
        if by_peer or not alike:
            return alike
        exact = self.with_numpy([self.inputs[0].astype(np.float64)], None)
        return bool(np.all(np.abs(found - exact) <= 1e-5 * exact))


class Reduce(Case):
    def __init__(self, kernel: str, dtype: str, *shape: int) -> None:
        super().__init__(kernel, f"{dtype} {shape}", ["--axis", "1"])
        self.dtype, self.shape = dtype, shape

    def make_inputs(self) -> list[Array]:
        return [random(self.dtype, *self.shape)]

    def with_numpy(self, inputs: list[Array], out: Array | None) -> Any:
        return getattr(np, self.kernel)(inputs[0], axis=1, out=out)

    def with_torch(self, torch: Any, inputs: list[Any]) -> Any:
        return getattr(torch, {"min": "amin", "max": "amax"}.get(self.kernel, self.kernel))(inputs[0], 1)


class Sum(Adding, Reduce):
    def __init__(self, dtype: str, *shape: int) -> None:
        super().__init__("sum", dtype, *shape)


class Scan(Adding):
    def __init__(self, dtype: str, count: int) -> None:
        super().__init__("scan", f"{dtype} {count}", [])
        self.dtype, self.count = dtype, count

    def make_inputs(self) -> list[Array]:
        return [random(self.dtype, self.count)]

    def with_numpy(self, inputs: list[Array], out: Array | None) -> Any:
        return np.cumsum(inputs[0], out=out)

    def with_torch(self, torch: Any, inputs: list[Any]) -> Any:
        return torch.cumsum(inputs[0], 0)


class Compact(Case):
    def __init__(self, dtype: str, count: int, percent: int) -> None:
        super().__init__("compact", f"{dtype} {count}, {percent}% kept", [])
        self.dtype, self.count, self.percent = dtype, count, percent

    def make_inputs(self) -> list[Array]:
        return [random(self.dtype, self.count), random("uint16", self.count) < self.percent * 2**16 // 100]

    def with_numpy(self, inputs: list[Array], out: Array | None) -> Any:
        # With mixed flags this is several times faster than indexing by them.
        return np.compress(inputs[1], inputs[0], out=out) if self.percent < 95 else inputs[0][inputs[1]]

    def with_torch(self, torch: Any, inputs: list[Any]) -> Any:
        return torch.masked_select(*inputs)


class Restride(Case):
    def __init__(self, records: int, source: int, target: int) -> None:
        super().__init__("restride", f"{source} to {target}, {records} records", [f"--from={source}", f"--to={target}"])
        self.records, self.source, self.target = records, source, target

    def make_inputs(self) -> list[Array]:
        return [random("uint8", self.records, self.source)]

    def with_numpy(self, inputs: list[Array], out: Array | None) -> Any:
        """The padding of `out` is zero already, so this is faster than `np.pad`."""
        out = np.zeros((self.records, self.target), np.uint8) if out is None else out
        kept = min(self.source, self.target)
        out[:, :kept] = inputs[0][:, :kept]
        return out

    def with_torch(self, torch: Any, inputs: list[Any]) -> Any:
        return torch.nn.functional.pad(inputs[0], (0, self.target - self.source))


argmax = partial(Reduce, "argmax")

SUITES: dict[str, list[Callable[[], Case]]] = {
    "main": [
        partial(Restride, 2**25, 3, 4),
        partial(Restride, 2**24, 6, 8),
        partial(Restride, 2**23, 14, 16),
        partial(Restride, 2**22, 33, 36),
        partial(argmax, "float32", 1, 2**26, 1),
        partial(argmax, "float32", 512, 131072, 1),
        partial(argmax, "float32", 65536, 1000, 1),
        partial(argmax, "float32", 2**22, 16, 1),
        partial(argmax, "float32", 12, 21, 262144),
        partial(argmax, "float32", 64, 1024, 1024),
        partial(argmax, "float32", 8, 151936, 1),
    ],
    "others": [
        partial(Sum, "float32", 1, 2**26, 1),
        partial(Sum, "float32", 65536, 1000, 1),
        partial(Sum, "float32", 64, 1024, 1024),
        partial(Reduce, "max", "float32", 512, 131072, 1),
        partial(Scan, "float32", 2**26),
        partial(Scan, "int32", 2**25),
        partial(Compact, "float32", 2**26, 50),
        partial(Compact, "float32", 2**26, 1),
    ],
    "odd": [
        partial(Restride, 2**25 + 1, 4, 3),
        partial(Restride, 1_000_003, 101, 127),
        partial(argmax, "float32", 1335, 50257, 1),
        partial(argmax, "float32", 10_000_019, 3, 1),
        partial(argmax, "float32", 1, 10_000_019, 3),
        partial(argmax, "float32", 100_003, 20, 33),
        partial(argmax, "float16", 1001, 50257, 1),
        partial(argmax, "int8", 2001, 100_003, 1),
        partial(Reduce, "argmin", "float64", 333, 100_003, 1),
        partial(Sum, "float32", 1, 65537, 1023),
    ],
    "small": [
        partial(Restride, 1000, 3, 4),
        partial(argmax, "float32", 1, 1000, 1),
        partial(argmax, "float32", 1, 50257, 1),
        partial(Sum, "float32", 100, 100, 10),
        partial(Scan, "float32", 1000),
        partial(Scan, "float32", 100_000),
        partial(Compact, "float32", 10_000, 50),
    ],
}
