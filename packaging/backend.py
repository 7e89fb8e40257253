"""Builds the wheel with maturin, and puts the command and the driver in it too.

pip's `--config-settings` takes `profile=dev` for a quicker build, and `llvm=yes` to carry a libLLVM.
"""

import platform
import shutil
from typing import Any

import maturin
from maturin import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel
from stage import ROOT, stage

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]

# maturin packs a folder of this name. pip puts its `scripts` in the environment's `bin`, and its `data` beside that.
DATA = ROOT / "lanecraft._native.data"


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    settings = config_settings or {}
    profile, with_llvm = settings.get("profile", "release"), settings.get("llvm") == "yes"
    arguments = ["--locked", "--profile", profile]
    if with_llvm:
        arguments += ["--compatibility", "manylinux_" + platform.libc_ver()[1].replace(".", "_")]
    try:
        stage(DATA / "data", profile, with_llvm)
        (DATA / "data/bin").rename(DATA / "scripts")
        return str(maturin.build_wheel(wheel_directory, {"maturin.build-args": arguments}, metadata_directory))
    finally:
        shutil.rmtree(DATA, ignore_errors=True)
