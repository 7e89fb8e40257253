"""What the native module needs of NumPy beyond an array's memory."""

import ast
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import InputError

Array = NDArray[Any]
NUMBERS = (np.number, np.bool_)


def as_array(value: Any) -> Array:
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    if type(value).__module__.startswith("numpy.ma") and np.ma.getmask(value).any():
        raise InputError("error: the array has masked elements; fill them first")
    return np.asarray(value)


def as_bytes(value: Any) -> Array:
    return np.ascontiguousarray(as_array(value)).reshape(-1).view(np.uint8)


def plain_copy(array: Array) -> Array:
    return np.array(array, array.dtype.newbyteorder("="), order="C")


@functools.cache
def _dtype(descr: str) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(ast.literal_eval(descr))
    return dtype


def typed(data: Array, descr: str, shape: list[int]) -> Array:
    return np.ndarray(shape, _dtype(descr), data)


def is_alike(array: Array, stored: Array) -> bool:
    return bool(array.dtype.newbyteorder("=") == stored.dtype and array.size == stored.size)


def _converted(values: Array, dtype: np.dtype[Any], what: str) -> Array:
    """The numbers as another type, unless one would change beyond float rounding."""
    if np.can_cast(values.dtype, dtype) and not (values.dtype.kind in "iu" and dtype.kind == "f"):
        return values
    with np.errstate(all="ignore"):
        converted = values.astype(dtype)
    kept = np.isfinite(converted) == np.isfinite(values) if dtype.kind == "f" else converted == values
    if not kept.all():
        place = int(kept.argmin())
        raise InputError(f"error: {what} is {dtype}, and cannot hold element {place}, which is {values.flat[place]}")
    return converted


def fitted(values: Array, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    if values.shape not in (shape, ()):
        raise InputError(f"error: the buffer has the shape {shape}, but the values have {values.shape}")
    array = np.zeros(shape, dtype)
    copy_back(array, np.broadcast_to(values, shape), "the buffer")
    return array


def _numbers(values: Array, axes: int) -> Array:
    """Each record's numbers in order, along one axis after the first `axes`."""
    if not values.dtype.names:
        return values.reshape(*values.shape[:axes], -1)
    return np.concatenate([_numbers(values[field], axes) for field in values.dtype.names], -1)


def copy_back(array: Array, result: Array, name: str) -> None:
    """Undoes how the array was placed: fields go by name, and numbers in order."""
    if array.size == 0:
        return
    if array.dtype.names:
        if set(array.dtype.names) != set(result.dtype.names or ()):
            raise InputError(f"error: `{name}` has the fields {array.dtype.names}, but its values do not")
        for field in array.dtype.names:
            copy_back(array[field], result[field], f"{name}.{field}")
    else:
        numbers = _numbers(result, result.ndim) if result.dtype.names else result
        array[...] = _converted(numbers, array.dtype, f"`{name}`").reshape(array.shape)
