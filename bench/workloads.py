"""The benchmark's workloads: a shader, its buffers, and a NumPy check of its result."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

SHADERS = Path(__file__).resolve().parent / "shaders"
# Other people's shaders, which lie beside the checkout. Their workloads are skipped without them.
REFERENCE = SHADERS.parents[2] / "shared" / "seeds"
f32, u32 = np.float32, np.uint32

Array = NDArray[Any]
Check = Callable[[Array], bool]


@dataclass
class Workload:
    shader: Path
    groups: tuple[int, ...]
    buffers: dict[str, Array]  # by "SET:BINDING:KIND"
    output: str
    accepts: Check
    defines: tuple[str, ...] = ()


Build = Callable[[Generator], Workload]


def plain(name: str, groups: tuple[int, ...], arguments: list[int], arrays: list[Array], accepts: Check) -> Workload:
    """A workload whose bindings are its uniform block if any, and then its arrays, of which the last is the output."""
    bindings: list[tuple[str, Array]] = [("uniform", np.resize(np.array(arguments, u32), 4))] if arguments else []
    bindings += [("storage", array) for array in arrays]
    buffers = {f"0:{binding}:{kind}": array for binding, (kind, array) in enumerate(bindings)}
    return Workload(SHADERS / f"{name}.comp", groups, buffers, list(buffers)[-1], accepts)


def equal(expected: Array) -> Check:
    return lambda result: np.array_equal(result, expected.ravel())


def close(expected: Array, tolerance: float = 1e-4) -> Check:
    return lambda result: bool(np.abs(result - expected.ravel()).max() <= tolerance * np.abs(expected).max())


def change_stride(source: int, target: int, count: int = 1 << 21) -> Build:
    def build(rng: Generator) -> Workload:
        data = rng.integers(0, 256, (count, source), np.uint8)
        buffers: dict[str, Array] = {
            "0:0:uniform": np.array([source, target, data.size, 0], np.int32),
            "1:1:storage": data,
            "1:2:storage": np.full(count * target, 0xAA, np.uint8),
        }
        padded = np.pad(data, ((0, 0), (0, target - source)))
        return Workload(REFERENCE / "change_stride.comp", (count // 64 // 16,), buffers, "1:2:storage", equal(padded))

    return build


def argmax(outside: int, axis: int, inside: int, lanes: int) -> Build:
    def build(rng: Generator) -> Workload:
        data = rng.permutation(outside * axis * inside).astype(f32).reshape(outside, axis, inside)
        buffers: dict[str, Array] = {
            "0:0:storage": np.full(outside * inside, -1, np.int32),
            "0:1:storage": data,
            "0:2:uniform": np.array([inside, axis, outside, lanes], np.int32),
        }
        groups = (outside * inside * lanes // 256,)
        return Workload(
            REFERENCE / "argmax.comp", groups, buffers, "0:0:storage", equal(data.argmax(1)), ("FLOAT=float",)
        )

    return build


def saxpy(rng: Generator, n: int = 1 << 20) -> Workload:
    x, y = rng.random((2, n), f32)
    return plain("saxpy", (n // 256,), [n, int(f32(2.5).view(u32))], [x, y, np.zeros(n, f32)], close(2.5 * x + y))


def matmul(rng: Generator, n: int = 512) -> Workload:
    a, b = rng.standard_normal((2, n, n), f32)
    return plain("matmul", (n // 16, n // 16), [n], [a, b, np.zeros(n * n, f32)], close(a @ b))


def scan(rng: Generator, n: int = 1 << 21) -> Workload:
    values = rng.integers(0, 1000, (n // 256, 256), u32)
    return plain("scan", (n // 256,), [], [values, np.zeros(n, u32)], equal(values.cumsum(1)))


def histogram(rng: Generator, n: int = 1 << 23) -> Workload:
    data = rng.integers(0, 256, n, np.uint8)
    return plain("histogram", (64,), [], [data, np.zeros(256, u32)], equal(np.bincount(data, minlength=256)))


def mandelbrot(rng: Generator, side: int = 1024, limit: int = 256) -> Workload:
    axis = np.arange(0, side, 4, dtype=f32) / f32(side) * f32(2.5)
    c = (axis - 2)[None, :] + 1j * (axis - 1.25)[:, None]
    z, steps = np.zeros_like(c), np.zeros(c.shape, u32)
    for _ in range(limit):
        inside = np.abs(z) <= 2
        steps += inside
        z = np.where(inside, z * z + c, z)

    def accepts(result: Array) -> bool:
        # Rounding moves a few points on the set's edge.
        return bool((result.reshape(side, side)[::4, ::4] == steps).mean() > 0.99)

    return plain("mandelbrot", (side // 8, side // 8), [side, limit], [np.zeros(side * side, u32)], accepts)


def nbody(rng: Generator, n: int = 4096) -> Workload:
    bodies = rng.random((n, 4), f32)
    d = bodies[None, :, :3] - bodies[:, None, :3]
    pull = np.einsum("ijk,ij->ik", d, bodies[:, 3] * ((d * d).sum(2) + f32(0.01)) ** -1.5)
    return plain("nbody", (n // 128,), [], [bodies, np.zeros(n * 4, f32)], close(np.pad(pull, ((0, 0), (0, 1))), 1e-3))


def softmax(rng: Generator, rows: int = 1024, columns: int = 2000) -> Workload:
    x = rng.standard_normal((rows, columns), f32)
    e = np.exp(x - x.max(1, keepdims=True))
    return plain("softmax", (rows,), [columns], [x, np.zeros(x.size, f32)], close(e / e.sum(1, keepdims=True)))


def q8_matvec(rng: Generator, rows: int = 2048, columns: int = 4096) -> Workload:
    blocks = np.zeros(rows * columns // 32, [("scale", np.float16), ("weights", np.int8, 32)])
    blocks["scale"] = rng.random(len(blocks))
    blocks["weights"] = rng.integers(-128, 128, (len(blocks), 32))
    x = rng.standard_normal(columns, f32)
    weights = (blocks["scale"].astype(f32)[:, None] * blocks["weights"]).reshape(rows, columns)
    return plain("q8_matvec", (rows,), [columns], [blocks, x, np.zeros(rows, f32)], close(weights @ x))


def blur(rng: Generator, width: int = 1920, height: int = 1080) -> Workload:
    image = rng.random((height, width), f32)
    blurred = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3)).mean((2, 3))
    groups = (-(-width // 16), -(-height // 16))
    return plain("blur", groups, [width, height], [image, np.zeros(image.size, f32)], close(blurred))


def quad_filter(rng: Generator, n: int = 1 << 21) -> Workload:
    pixels = rng.integers(0, 256, (n // 4, 4, 4), np.uint8)
    brightest = pixels.max(1, keepdims=True).repeat(4, 1)
    return plain("quad_filter", (n // 128,), [], [pixels, np.zeros(n * 4, np.uint8)], equal(brightest))


OWN: list[Build] = [saxpy, matmul, scan, histogram, mandelbrot, nbody, softmax, q8_matvec, blur, quad_filter]
WORKLOADS: dict[str, Build] = {
    "stride_3_to_4": change_stride(3, 4),
    "stride_6_to_8": change_stride(6, 8),
    "argmax_rows": argmax(256, 16384, 1, 256),
    "argmax_channels": argmax(4, 64, 16384, 1),
    **{build.__name__: build for build in OWN},
}
