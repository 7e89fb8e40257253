import os
from pathlib import Path

import lanecraft
import pytest

pytest_plugins = ["pytester"]
ROOT = Path(__file__).resolve().parents[2]


def need(what, present):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"there is no {what}")


@pytest.fixture(params=["cpu", "interpreter", "vulkan:0"])
def device(request):
    need(request.param, any(it["name"] == request.param and it["available"] for it in lanecraft.devices()))
    return request.param


def shader(declarations, body, size=4, **options):
    source = f"""#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = {size}) in;
{declarations}
void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"""
    return lanecraft.Shader.from_glsl(source, **options)


def doubler(**options):
    declarations = "layout(binding = 0) buffer A { float a[]; }; layout(binding = 1) buffer B { float b[]; };"
    return shader(declarations, "b[i] = 2 * a[i];", **options)
