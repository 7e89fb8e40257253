"""The kernel library. A `Buffer` gives a `Buffer` on its device, and anything else a NumPy array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def argmax(values: ArrayLike, axis: int | None = None, *, device: str | None = None) -> Any:
    """The index of the first maximum, or of the first NaN."""
    return _native.reduce("argmax", values, axis, device)


def argmin(values: ArrayLike, axis: int | None = None, *, device: str | None = None) -> Any:
    """The index of the first minimum, or of the first NaN."""
    return _native.reduce("argmin", values, axis, device)


def sum(values: ArrayLike, axis: int | None = None, *, device: str | None = None) -> Any:
    """The sum, which is the same on every run. Integers add up in 64 bits."""
    return _native.reduce("sum", values, axis, device)


def min(values: ArrayLike, axis: int | None = None, *, device: str | None = None) -> Any:
    """The minimum, or NaN if there is one."""
    return _native.reduce("min", values, axis, device)


def max(values: ArrayLike, axis: int | None = None, *, device: str | None = None) -> Any:
    """The maximum, or NaN if there is one."""
    return _native.reduce("max", values, axis, device)


def scan(values: ArrayLike, *, exclusive: bool = False, device: str | None = None) -> Any:
    """The running totals of the flattened array."""
    return _native.scan(values, exclusive, device)


def compact(values: ArrayLike, flags: ArrayLike, *, device: str | None = None) -> Any:
    """The values whose flag is not zero, in order."""
    return _native.compact(values, flags, device)


def restride(data: ArrayLike, old: int, new: int, offset: int = 0, *, device: str | None = None) -> Any:
    """Records of `old` bytes from `offset` on, each padded with zeros or cut to `new`, as rows of `uint8`."""
    return _native.restride(data, (old, new, offset), device)
