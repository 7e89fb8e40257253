"""Builds the command and the driver, and lays them out as an installation: `bin` beside `lib/lanecraft`."""

import json
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def stage(prefix: Path, profile: str = "release", with_llvm: bool = False) -> None:
    shutil.rmtree(prefix, ignore_errors=True)
    commands, libraries = prefix / "bin", prefix / "lib/lanecraft"
    commands.mkdir(parents=True)
    libraries.mkdir(parents=True)
    built = build(profile)
    shutil.copy(built["lanecraft"], commands)
    shutil.copy(built["liblanecraft_driver.so"], libraries)
    # This writes the driver's manifest, which the command could not do in a folder that is not its user's.
    subprocess.run([commands / "lanecraft", "exec", "--manifest"], check=True, stdout=subprocess.DEVNULL)
    if with_llvm:
        add_llvm(libraries)


def build(profile: str) -> dict[str, Path]:
    """The files that Cargo made, by name."""
    packages = ["-p", "lanecraft-cli", "-p", "lanecraft-driver"]
    command = ["cargo", "build", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
    messages = subprocess.check_output(command + packages, cwd=ROOT, text=True).splitlines()
    return {Path(file).name: Path(file) for line in messages for file in json.loads(line).get("filenames", [])}


def add_llvm(libraries: Path) -> None:
    """Copies the Rust toolchain's libLLVM, and its licence."""
    toolchain = Path(subprocess.check_output(["rustc", "--print", "sysroot"], cwd=ROOT, text=True).strip())
    found = list(toolchain.glob("lib/libLLVM.so.*"))
    if len(found) != 1:
        raise SystemExit(f"the Rust toolchain in {toolchain} has no libLLVM of its own; use one from rustup")
    shutil.copy(found[0], libraries)
    terms = [
        (toolchain / f"share/doc/rust/licenses/{name}.txt").read_text() for name in ("Apache-2.0", "LLVM-exception")
    ]
    heading = f"{found[0].name} is part of the LLVM Project, under the Apache License 2.0 with LLVM Exceptions.\n"
    (libraries / "LICENSE-LLVM.txt").write_text("\n".join([heading, *terms]))
