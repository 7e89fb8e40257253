import lanecraft
import numpy as np
import pytest

VALUES = np.random.default_rng(0).integers(0, 9, (3, 50, 7))


@pytest.mark.parametrize("name", ["argmax", "argmin", "min", "max", "sum"])
@pytest.mark.parametrize(("dtype", "axis"), [("f4", 1), (">i2", None), ("?", -1)])
def test_reductions_are_numpys(name, dtype, axis):
    values = VALUES.astype(dtype).transpose(2, 0, 1)
    got, expected = getattr(lanecraft, name)(values, axis=axis), getattr(np, name)(values, axis=axis)
    assert (type(got), got.dtype, got.tolist()) == (type(expected), expected.dtype.newbyteorder("="), expected.tolist())


def test_buffers_go_from_kernel_to_kernel(device):
    values = VALUES.astype("i4")
    totals = lanecraft.scan(lanecraft.compact(lanecraft.Buffer(values, device), values > 4), exclusive=True)
    assert totals.device == device
    assert totals.numpy().tolist() == [0, *values[values > 4].cumsum()[:-1]]
    assert lanecraft.argmax(values, device=device) == values.argmax()


def test_restride_takes_bytes_or_any_array():
    assert lanecraft.restride(b"abcdef", 3, 4).tobytes() == b"abc\0def\0"
    assert lanecraft.restride(np.array([0x01020304, 0x05060708], "<u4"), 4, 1, offset=3).tolist() == [[1], [5]]
    assert lanecraft.restride(np.array([0x01020304], ">u4"), 4, 1).tolist() == [[1]]


def test_bad_arguments_are_refused():
    for call, cause in [
        (lambda: lanecraft.argmax(VALUES, axis=3), "axis"),
        (lambda: lanecraft.max(np.zeros((0, 3)), axis=0), "empty"),
        (lambda: lanecraft.restride(b"abc", 0, 4), "zero"),
        (lambda: lanecraft.restride(b"abc", -3, 4), "negative"),
        (lambda: lanecraft.sum(["a"]), "no counterpart"),
        (lambda: lanecraft.sum([1], device="tpu"), "unknown device"),
    ]:
        with pytest.raises(lanecraft.InputError, match=cause):
            call()
