"""Runs, tests and checks GLSL and SPIR-V compute shaders on any CPU or GPU."""

from ._kernels import argmax, argmin, compact, max, min, restride, scan, sum
from ._native import (
    VERSION,
    Buffer,
    CompileError,
    Error,
    Fault,
    Finding,
    InputError,
    Location,
    Results,
    Shader,
    Unsupported,
    devices,
    run_script,
)

__version__ = VERSION
__all__ = [
    "Buffer",
    "CompileError",
    "Error",
    "Fault",
    "Finding",
    "InputError",
    "Location",
    "Results",
    "Shader",
    "Unsupported",
    "argmax",
    "argmin",
    "compact",
    "devices",
    "max",
    "min",
    "restride",
    "run_script",
    "scan",
    "sum",
]
