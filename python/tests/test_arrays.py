import gc
import sys

import lanecraft
import numpy as np
import pytest
from conftest import doubler, shader

FORMS = {
    "plain": lambda it: it,
    "strided": lambda it: np.repeat(it, 2)[::2],
    "reversed": lambda it: it[::-1].copy()[::-1],
    "fortran": lambda it: np.asfortranarray(it.reshape(2, 2)),
    "big-endian": lambda it: it.astype(">f4"),
    "float64": lambda it: it.astype("f8"),
    "int64": lambda it: it.astype("i8"),
    "unaligned": lambda it: np.frombuffer(bytearray(b"\0" + it.tobytes()), "f4", offset=1),
}


def numbers(*values):
    return np.array(values, "f4")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_of_array_is_read_and_written(form, device):
    a, b = form(numbers(1, 2, 3, 4)), form(numbers(0, 0, 0, 0))
    doubler(device=device).run(a=a, b=b)
    assert (a.ravel().tolist(), b.ravel().tolist()) == ([1, 2, 3, 4], [2, 4, 6, 8])


def test_nothing_is_copied_on_the_cpu():
    a, b = numbers(1, 2, 3, 4), numbers(0, 0, 0, 0)
    results = doubler().run(a=a, b=b)
    assert np.shares_memory(results["a"], a) and np.shares_memory(results["b"], b)
    results = doubler().run(a=a, b="zeros:4")
    made = results["b"]
    assert np.shares_memory(made, results["b"]) and list(results) == ["b"]
    del results
    gc.collect()
    assert made.tolist() == [2, 4, 6, 8]


def test_a_run_lets_go_of_its_arrays():
    a, program = numbers(1, 2, 3, 4), doubler()
    before = sys.getrefcount(a)
    for _ in range(10):
        program.run(a=a, b="zeros:4")
    assert sys.getrefcount(a) == before


def test_a_read_only_array_is_never_written(device):
    fixed, program = np.frombuffer(numbers(1, 2, 3, 4).tobytes(), "f4"), doubler(device=device)
    results = program.run(a=fixed, b="zeros:4")
    assert results["b"].tolist() == [2, 4, 6, 8] and not results["a"].flags.writeable
    repeating = np.lib.stride_tricks.as_strided(numbers(0), (4,), (0,))
    for inputs in ({"a": "zeros:4", "b": fixed}, {"a": fixed, "b": "@a"}, {"a": fixed, "b": repeating}):
        with pytest.raises(lanecraft.InputError, match="read-only"):
            program.run(inputs)
    assert fixed.tolist() == [1, 2, 3, 4]


def test_overlapping_arrays_are_one_buffer_or_refused():
    both, program = numbers(1, 2, 3, 4, 5, 6, 7, 8), doubler()
    with pytest.raises(lanecraft.InputError, match="overlaps that of `a`"):
        program.run(a=both[:4], b=both[2:6])
    program.run(a=both[::2], b=both[1::2])
    assert both.tolist() == [1, 2, 3, 6, 5, 10, 7, 14]
    program.run(a=both, b=both, groups=2)
    assert both.tolist() == [2, 4, 6, 12, 10, 20, 14, 28]


def test_numbers_that_would_change_are_refused():
    with pytest.raises(lanecraft.InputError, match="cannot hold element 1, which is 0.5"):
        doubler().run(a=[1, 0.25, 1, 1], b=np.zeros(4, int))
    with pytest.raises(lanecraft.InputError, match="cannot convert float64"):
        doubler().run(a=np.full(4, 1e300), b="zeros:4")
    for strange in (np.zeros(4, complex), np.array([None] * 4), np.array(list("abcd")), np.ma.masked_less([1, 2], 2)):
        with pytest.raises(lanecraft.InputError, match="no counterpart|masked"):
            doubler().run(a=strange, b="zeros:4")


BODIES = "struct Body { vec3 place; int hits; }; layout(binding = 0) buffer Bodies { Body bodies[]; };"


@pytest.mark.parametrize("fields", [[("place", "f4", 3), ("hits", "i4")], [("hits", ">i8"), ("place", "f8", 3)]])
def test_structured_arrays_go_by_field_name(fields, device):
    bodies = np.zeros(4, fields)
    bodies["place"], bodies["hits"] = np.arange(12).reshape(4, 3), 7
    results = shader(BODIES, "bodies[i].hits += int(bodies[i].place.y);", device=device).run(bodies=bodies)
    assert bodies["hits"].tolist() == results["bodies"]["hits"].tolist() == [8, 11, 14, 17]
    assert bodies["place"].ravel().tolist() == list(range(12))


def test_padding_and_members_come_from_the_layout(device):
    declarations = """layout(push_constant) uniform Arguments { mat2 turn; float shift; } arguments;
        layout(binding = 0) buffer Cloud { uint count; vec3 points[]; } cloud;"""
    body = "cloud.points[i].xy = arguments.turn * cloud.points[i].xy + arguments.shift; atomicAdd(cloud.count, 1);"
    points, count = np.arange(12, dtype="f4").reshape(4, 3), np.zeros((), "u4")
    arguments = {"turn": [[0, 1], [1, 0]], "shift": np.float32(0.5)}
    results = shader(declarations, body, device=device).run(
        cloud={"count": count, "points": points}, arguments=arguments
    )
    assert (count, points[1].tolist()) == (4, [4.5, 3.5, 5])
    assert (results["cloud"]["points"] == points).all()


def test_other_kinds_of_value(tmp_path):
    np.save(tmp_path / "a b.npy", numbers(1, 2, 3, 4))
    raw = numbers(1, 2, 3, 4).tobytes()
    for a in ([1, 2.0, np.int8(3), 4], (1, 2, 3, 4), range(1, 5), raw, tmp_path / "a b.npy", "[1,2,3,4]"):
        assert doubler().run({"0:0": a}, b="zeros:4")["b"].tolist() == [2, 4, 6, 8]
    special = doubler().run(a=[np.nan, np.inf, -np.inf, 0], b="zeros:4")["b"]
    np.testing.assert_equal(special, [np.nan, np.inf, -np.inf, 0])
    endless = []
    endless.append(endless)
    with pytest.raises(lanecraft.InputError, match="nested"):
        doubler().run(a=endless, b="zeros:4")


def test_buffers_stay_on_their_device(device):
    a, b = lanecraft.Buffer(numbers(1, 2, 3, 4), device), lanecraft.Buffer(numbers(0, 0, 0, 0), device)
    program = doubler(device=device)
    program.run(a=a, b=b)
    kept = b.numpy()
    doubler(device=device).run(a=b, b=a)
    b.write(9)
    assert (np.asarray(a).tolist(), kept.tolist(), b.numpy().tolist()) == ([4, 8, 12, 16], [2, 4, 6, 8], [9] * 4)
    assert (a.shape, a.dtype, a.device) == ((4,), np.float32, device)
    with pytest.raises(lanecraft.InputError, match="its Buffer must"):
        program.run(a=a, b=lanecraft.Buffer(np.zeros(4), device))
    with pytest.raises(lanecraft.InputError, match="shape"):
        a.write([1, 2])


def test_a_buffer_has_an_address():
    declarations = "layout(buffer_reference) buffer Ints { int at[]; }; layout(push_constant) uniform P { Ints ints; };"
    ints = lanecraft.Buffer(np.zeros(4, "i4"))
    shader(declarations, "ints.at[i] = int(i);").run(ints=ints.address)
    assert ints.numpy().tolist() == [0, 1, 2, 3]


def test_images_are_arrays_of_texels(device, tmp_path):
    declarations = (
        "layout(binding = 0) uniform sampler2D source; layout(binding = 1, rgba8) uniform writeonly image2D target;"
    )
    body = "imageStore(target, ivec2(i, 0), textureLod(source, vec2(i + 1.5, 0) / 4, 0));"
    program, source = shader(declarations, body, device=device), np.arange(16, dtype="u1").reshape(1, 4, 4)
    target = np.zeros_like(source)
    results = program.run(source=source, target=target, samplers={"source": "nearest,repeat"})
    assert (target == np.roll(source, -1, 1)).all()
    assert np.shares_memory(results["target"], target) == (device != "vulkan:0")
    results.save("target", tmp_path / "out.png")
    again = program.run(source=tmp_path / "out.png", samplers={"source": "nearest,repeat"})
    assert (again["target"] == np.roll(source, -2, 1)).all()
    with pytest.raises(lanecraft.InputError, match="as they are stored: uint8"):
        program.run(source=source, target=np.zeros((1, 4, 4), "f4"))
