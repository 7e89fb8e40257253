import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import lanecraft
import numpy as np
import pytest
from conftest import ROOT, doubler, need, shader

COMMAND = Path(sys.executable).with_name("lanecraft")
FLAGS = "layout(binding = 0) coherent volatile buffer Flags { uint flags[]; };"


def test_the_reference_argmax():
    path = ROOT.parent / "shared/seeds/argmax.comp"
    need("../shared", path.exists())
    program = lanecraft.Shader(path, defines={"FLOAT": "float"}, device="cpu")
    x, out = np.random.default_rng(0).random((4, 1000), "f4"), np.zeros(4, "i4")
    program.run(groups=4, uInput=x, uOutput=out, uConst={"size": [1, 1000, 4, 256]})
    assert out.tolist() == x.argmax(1).tolist()
    findings = program.check(groups=4, uInput=x, uOutput=out, uConst={"size": [1, 1000, 4, 256]})
    assert [finding for finding in findings if finding.is_error] == []


def test_options_reach_the_compiler(subgroup_size, tmp_path):
    (tmp_path / "five.glsl").write_text("const uint FIVE = 5;")
    declarations = """#extension GL_KHR_shader_subgroup_basic : require
        #include <five.glsl>
        layout(constant_id = 3) const float SCALE = 1; layout(binding = 0) buffer Out { uint got[]; };"""
    body = "got[i] = uvec4(gl_SubgroupSize, FIVE, MACRO, SCALE)[i];"
    options = {"constants": {"SCALE": 9.0}, "subgroup_size": subgroup_size}
    first = shader(declarations, body, defines={"MACRO": 7}, include_dirs=[tmp_path], **options)
    for program in (first, lanecraft.Shader.from_spirv(first.spirv, **options)):
        assert program.run(got="zeros:4")["got"].tolist() == [subgroup_size, 5, 7, 9]
        assert (program.workgroup_size, program.subgroup_size) == ((4, 1, 1), subgroup_size)


@pytest.mark.parametrize(
    ("body", "value", "kind"),
    [
        ("a[i] = b;", [1], lanecraft.CompileError),
        ("a[i] = 1;", [1], lanecraft.Fault),
        ("a[i] = 1;", [0.5], lanecraft.InputError),
    ],
)
def test_errors_have_the_text_of_the_command(body, value, kind, tmp_path):
    path = tmp_path / "a.comp"
    head = "#version 450\nlayout(local_size_x = 2) in; layout(binding = 0) buffer A { int a[]; };"
    path.write_text(f"{head}\nvoid main() {{ uint i = gl_LocalInvocationIndex; {body} }}")
    with pytest.raises(kind) as caught:
        lanecraft.Shader(path).run(a=value)
    printed = subprocess.run([COMMAND, "run", path, "--in", f"a={value}"], capture_output=True, text=True).stderr
    assert str(caught.value).strip() == re.sub("launch: .*\n", "", printed).strip()


@pytest.mark.parametrize(
    "keywords", [{"groups": -1}, {"groups": (1, 1, 1, 1)}, {"timeout": 0}, {"c": 1}, {"b": object()}]
)
def test_bad_keywords_are_named(keywords):
    with pytest.raises(lanecraft.InputError, match=f"`{next(iter(keywords))}`|counterpart"):
        doubler().run(**{"a": "zeros:4", "b": "zeros:4", **keywords})


def test_findings_are_objects(device):
    racy = shader("layout(binding = 0) buffer Total { uint total; };", "total += i;", device=device)
    finding = racy.check(total=0)[0]
    assert (finding.kind, finding.severity, finding.is_error) == ("data-race", "error", True)
    assert (finding.locations[0].file, finding.locations[0].line) == ("shader.comp", 6)
    assert finding.message in str(finding) and "total += i" in str(finding)
    assert racy.check(total=0, allow=["data-race"]) == []
    assert doubler(device=device).check(a="random:4", b="zeros:4", subgroup_sizes=[8]) == []


def test_messages_timeouts_and_timings():
    printing = shader("#extension GL_EXT_debug_printf : require", 'debugPrintfEXT("is %u", i);', size=1)
    assert printing.run(invocations=2).messages == ["[invocation 0,0,0] is 0", "[invocation 1,0,0] is 1"]
    with pytest.raises(lanecraft.Fault, match="timeout"):
        shader(FLAGS, "while (flags[0] == 0) {}").run(flags=[0], timeout=0.05)
    values = np.ones(4, "f4")
    assert len(doubler().bench(a=values, b="@a", runs=3)) == 3
    assert values.tolist() == [2] * 4


def test_other_threads_run_while_a_shader_does():
    flags = np.zeros(2, "u4")

    def answer():
        while not flags[1]:
            pass
        flags[0] = 1

    thread = threading.Thread(target=answer, daemon=True)
    thread.start()
    shader(FLAGS, "flags[1] = 1; while (flags[0] == 0) {}").run(flags=flags, timeout=60)
    assert flags.tolist() == [1, 1]


@pytest.mark.parametrize(("device", "method"), [("cpu", "run"), ("interpreter", "run"), ("cpu", "check")])
def test_ctrl_c_stops_a_shader_and_the_next_one_runs(device, method):
    flags = np.zeros(2, "u4")

    def press():
        while not flags[1]:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    endless = shader(FLAGS, "for (uint64_t n = flags[0]; n != -1; n++) flags[1] = 1;", size=1, device=device)
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(endless, method)(flags=flags)
    signal.signal(signal.SIGINT, former)
    assert doubler(device=device).run(a=[1, 2, 3, 4], b="@a")["b"].tolist() == [2, 4, 6, 8]


def test_the_wheel_has_the_driver_too():
    script = ROOT / "tests/shaders/images"
    done = subprocess.run([COMMAND, "exec", "--", COMMAND, "test", "--device", "vulkan:0", script], capture_output=True)
    assert done.returncode == 0 and b" 0 failed" in done.stdout and b"never used" not in done.stderr, done


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_manual(page, pytester, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    example = pytester.makepyfile("".join(blocks) + "\ndef test_it_ran(): pass")
    monkeypatch.chdir(ROOT)
    subprocess.run([sys.executable, "-m", "pytest", "-p", "no:cacheprovider", example], check=True)
