"""A dozen workloads of other kinds, which show whether an optimisation is general."""

import numpy as np
from numpy.random import Generator
from workloads import Build, Workload, close, equal, plain

f32, u32 = np.float32, np.uint32


def transpose(rng: Generator, side: int = 1504) -> Workload:
    matrix = rng.random((side, side), f32)
    groups = (side // 32, side // 32)
    return plain("transpose", groups, [side], [matrix, np.zeros(side * side, f32)], equal(matrix.T))


def sobel(rng: Generator, width: int = 1280, height: int = 720) -> Workload:
    pixels = rng.integers(0, 256, (height, width, 4), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(pixels @ [0.25, 0.5, 0.25, 0] / 255, 1), (3, 3))
    kernel = np.outer([1, 2, 1], [-1, 0, 1])
    edges = np.hypot((windows * kernel).sum((2, 3)), (windows * kernel.T).sum((2, 3)))
    groups, output = (width // 8, height // 8), np.zeros(width * height, f32)
    return plain("sobel", groups, [width, height], [pixels, output], close(edges))


def bitonic(rng: Generator, blocks: int = 1024) -> Workload:
    keys = rng.integers(0, 1 << 32, (blocks, 256), u32)
    return plain("bitonic", (blocks,), [], [keys, np.zeros(keys.size, u32)], equal(np.sort(keys)))


def spmv(rng: Generator, rows: int = 1 << 16) -> Workload:
    starts = np.append(0, rng.integers(1, 32, rows).cumsum()).astype(u32)
    columns, values, x = rng.integers(0, rows, starts[-1], u32), rng.random(starts[-1], f32), rng.random(rows, f32)
    y = np.add.reduceat(values * x[columns], starts[:-1].astype(int))
    return plain("spmv", (rows // 64,), [], [starts, columns, values, x, np.zeros(rows, f32)], close(y))


def chacha(rng: Generator, count: int = 1 << 16) -> Workload:
    blocks = rng.integers(0, 1 << 32, (count, 16), u32)
    state = blocks.T.copy()
    for turn in [0, 1] * 10:
        for first in range(4):
            a, b, c, d = (4 * row + (first + turn * row) % 4 for row in range(4))
            for total, term, mixed, bits in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]:
                state[total] += state[term]
                word = state[mixed] ^ state[total]
                state[mixed] = word << bits | word >> 32 - bits
    return plain("chacha", (count // 64,), [], [blocks, np.zeros(blocks.size, u32)], equal(state.T))


def raymarch(rng: Generator, side: int = 512) -> Workload:
    rays = np.stack([*np.meshgrid(*[np.arange(side) / side - 0.5] * 2), np.ones((side, side))])
    rays /= np.linalg.norm(rays, axis=0)
    depths = np.zeros((side, side))
    for _ in range(64):
        x, y, z = rays * depths
        clearance = np.minimum(np.sqrt(x * x + y * y + (z - 4) ** 2) - 1, y + 1 + 0.1 * np.sin(x) * np.cos(z))
        depths += np.where((clearance < 0.001) | (depths > 20), 0, clearance)
    groups, output = (side // 8, side // 8), np.zeros(side * side, f32)
    # Rounding makes a few rays take one more step.
    return plain("raymarch", groups, [side], [output], lambda it: (abs(it - depths.ravel()) < 0.01).mean() > 0.99)


def particles(rng: Generator, count: int = 1 << 18) -> Workload:
    before, dt = rng.standard_normal((count, 8), f32), f32(2**-6)
    before[:, 1] = np.where(before[:, 1] > 0, 1, -1)
    after = before.copy()
    after[:, 5] -= 9.8 * dt
    after[:, :3] += after[:, 4:7] * dt
    after[:, 5] = np.where(after[:, 1] < 0, abs(after[:, 5]), after[:, 5])
    after[:, 3] += dt
    arguments, output = [count, int(dt.view(u32))], np.zeros(after.size, f32)
    return plain("particles", (count // 128,), arguments, [before, output], close(after))


def fft(rng: Generator, blocks: int = 512) -> Workload:
    signal = rng.standard_normal((blocks, 1024), f32)
    spectrum = np.fft.fft(signal.view(np.complex64)).astype(np.complex64).view(f32)
    return plain("fft", (blocks,), [], [signal, np.zeros(signal.size, f32)], close(spectrum, 1e-3))


def rms_norm(rng: Generator, rows: int = 1024, columns: int = 4000) -> Workload:
    x = rng.standard_normal((rows, columns), f32).astype(np.float16)
    y = x / np.sqrt((x.astype(f32) ** 2).mean(1, keepdims=True))
    return plain("rms_norm", (rows,), [columns // 4], [x, np.zeros(x.size, x.dtype)], close(y, 1e-3))


def life(rng: Generator, width: int = 1000, height: int = 1000) -> Workload:
    cells = rng.integers(0, 2, (height, width), u32)
    alive = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 1, "wrap"), (3, 3)).sum((2, 3))
    after = (alive == 3) | (alive == 4) & (cells == 1)
    groups = (-(-cells.size // 256),)
    return plain("life", groups, [width, height], [cells, np.zeros(cells.size, u32)], equal(after))


def search(rng: Generator, count: int = 1 << 18) -> Workload:
    table, keys = np.sort(rng.integers(0, 1 << 32, 50000, u32)), rng.integers(0, 1 << 32, count, u32)
    places = np.searchsorted(table, keys)
    return plain("search", (count // 128,), [], [table, keys, np.zeros(count, u32)], equal(places))


def gemm(rng: Generator, n: int = 480) -> Workload:
    a, b = rng.standard_normal((2, n, n), f32)
    return plain("gemm", (n // 32, n // 32), [n], [a, b, np.zeros(n * n, f32)], close(a @ b))


BUILDERS: list[Build] = [
    transpose,
    sobel,
    bitonic,
    spmv,
    chacha,
    raymarch,
    particles,
    fft,
    rms_norm,
    life,
    search,
    gemm,
]
WORKLOADS: dict[str, Build] = {build.__name__: build for build in BUILDERS}
