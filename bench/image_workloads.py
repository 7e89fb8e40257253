"""Workloads that read one image and write another."""

import numpy as np
from numpy.random import Generator
from workloads import SHADERS, Array, Build, Workload

RGBA8, RGBA8_SRGB, RGBA16F, R32F = 37, 43, 97, 100  # VkFormat
FLAT, VOLUME, CUBE = 1, 2, 3  # VkImageViewType


def slot(kind: str, vk_format: int, shape: int, size: tuple[int, ...], levels: int = 1) -> str:
    """An image, as vkrun names it."""
    return ",".join(map(str, [kind, vk_format, shape, *(*size, 1)[:3], levels]))


def between(
    name: str, local_size: tuple[int, ...], source: str, texels: Array, target: int, expected: Array, tolerance: float
) -> Workload:
    """One invocation for each texel of `expected`, which is in the target's own units."""
    size = expected.shape[-2::-1]
    output = f"0:1:{slot('image', target, FLAT if len(size) == 2 else VOLUME, size)}"
    dtype = {RGBA8: "u1", RGBA16F: "f2", R32F: "f4"}[target]
    buffers = {f"0:0:{source}": texels, output: np.zeros(expected.size, dtype)}
    groups = tuple(-(-side // local) for side, local in zip(size, local_size, strict=True))
    return Workload(
        SHADERS / f"{name}.comp", groups, buffers, output, lambda it: abs(it - expected.ravel()).max() <= tolerance
    )


def centres(width: int, height: int) -> list[Array]:
    return list(np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height))


def bilinear(image: Array, u: Array, v: Array) -> Array:
    height, width, _ = image.shape
    x, y = np.clip(u * width - 0.5, 0, width - 1), np.clip(v * height - 0.5, 0, height - 1)
    left, top, across, down = x.astype(int), y.astype(int), x[..., None] % 1, y[..., None] % 1
    padded = np.pad(image, ((0, 1), (0, 1), (0, 0)))
    upper, lower = (padded[row, left] * (1 - across) + padded[row, left + 1] * across for row in (top, top + 1))
    return np.asarray(upper * (1 - down) + lower * down)


def image_blur(rng: Generator, width: int = 1920, height: int = 1080) -> Workload:
    pixels = rng.integers(0, 256, (height, width, 4), np.uint8)
    blurred: Array = np.pad(pixels, ((2, 2), (2, 2), (0, 0)), "edge")
    for axis in (0, 1):
        blurred = np.lib.stride_tricks.sliding_window_view(blurred, 5, axis) @ [1, 4, 6, 4, 1] / 16
    return between("image_blur", (8, 8), slot("image", RGBA8, FLAT, (width, height)), pixels, RGBA8, blurred, 0.6)


# A sampler may round its weights to 8 bits, and each step's result to the format's, hence the wider tolerances.
def resize(rng: Generator, width: int = 1280, height: int = 720) -> Workload:
    pixels = rng.integers(0, 256, (height, width, 4), np.uint8)
    source = slot("texture", RGBA8, FLAT, (width, height))
    return between("resize", (8, 8), source, pixels, RGBA8, bilinear(pixels, *centres(1920, 1080)), 3)


def stencil_3d(rng: Generator, side: int = 128) -> Workload:
    heat = rng.random((side, side, side), np.float32)
    padded = np.pad(heat, 1, "edge")
    around = sum(np.roll(padded, step, axis)[1:-1, 1:-1, 1:-1] for axis in range(3) for step in (-1, 1))
    after = (0.4 * heat + 0.1 * around)[..., None]
    return between("stencil_3d", (4, 4, 4), slot("image", R32F, VOLUME, heat.shape), heat, R32F, after, 1e-5)


def trilinear(rng: Generator, side: int = 1024) -> Workload:
    levels = [rng.integers(0, 256, (side >> level, side >> level, 4), np.uint8) for level in range(5)]
    x, y = centres(side, side)
    u, v = 0.8 * (x - 0.5) - 0.6 * (y - 0.5) + 0.5, 0.6 * (x - 0.5) + 0.8 * (y - 0.5) + 0.5
    parts = [bilinear(it, u, v) * np.maximum(1 - abs(4 * y - level), 0)[..., None] for level, it in enumerate(levels)]
    source, texels = slot("texture", RGBA8, FLAT, (side, side), len(levels)), np.concatenate(levels, axis=None)
    return between("trilinear", (16, 16), source, texels, RGBA8, np.sum(parts, 0), 4)


def tone_map(rng: Generator, width: int = 1920, height: int = 1080) -> Workload:
    light = rng.lognormal(0, 1.5, (height, width, 4)).astype(np.float16)
    mapped = 255 * (light / (1 + light.astype(float))) ** (1 / 2.2)
    mapped[..., 3] = 255
    return between("tone_map", (16, 8), slot("image", RGBA16F, FLAT, (width, height)), light, RGBA8, mapped, 0.6)


def panorama(rng: Generator, side: int = 512, width: int = 1536, height: int = 768) -> Workload:
    """The sky's colour is a smooth function of the direction, so the check needs no rule for faces or seams."""
    tint = rng.uniform(-0.25, 0.25, (3, 4))

    def sky(rays: Array) -> Array:
        return np.asarray(0.5 + rays / np.linalg.norm(rays, axis=-1, keepdims=True) @ tint)

    (s, t), one = (2 * it - 1 for it in centres(side, side)), np.ones((side, side))
    faces = [[one, -t, -s], [-one, -t, s], [s, one, t], [s, -one, -t], [s, -t, one], [-s, -t, -one]]
    texels = sky(np.moveaxis(np.array(faces), 1, -1))
    texels[..., :3] = 1.055 * texels[..., :3] ** (1 / 2.4) - 0.055
    x, y = centres(width, height)
    around, up = (x - 0.5) * 2 * np.pi, (y - 0.5) * np.pi
    seen = sky(np.stack([np.cos(up) * np.cos(around), np.sin(up), np.cos(up) * np.sin(around)], -1))
    source = slot("texture", RGBA8_SRGB, CUBE, (side, side))
    return between("panorama", (8, 8), source, np.round(255 * texels).astype(np.uint8), RGBA16F, seen, 0.01)


BUILDERS: list[Build] = [image_blur, resize, stencil_3d, trilinear, tone_map, panorama]
WORKLOADS: dict[str, Build] = {build.__name__: build for build in BUILDERS}
