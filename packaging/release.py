#!/usr/bin/env python3
"""Builds the release archive and the wheel into `dist`. Both carry the command, the driver and a libLLVM."""

import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from stage import ROOT, stage

COMPLETIONS = {
    "bash": "bash-completion/completions/lanecraft",
    "zsh": "zsh/site-functions/_lanecraft",
    "fish": "fish/vendor_completions.d/lanecraft.fish",
}
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"]


def add_documents(prefix: Path) -> None:
    for name in DOCUMENTS:
        (prefix / "share/doc/lanecraft").mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, prefix / "share/doc/lanecraft" / name)
    for shell, place in COMPLETIONS.items():
        script = prefix / "share" / place
        script.parent.mkdir(parents=True)
        script.write_bytes(subprocess.check_output([prefix / "bin/lanecraft", "completions", shell]))


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main() -> None:
    dist = ROOT / "dist"
    dist.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "prefix"
        stage(prefix, with_llvm=True)
        add_documents(prefix)
        version = subprocess.check_output([prefix / "bin/lanecraft", "--version"], text=True).split()[-1]
        name = f"lanecraft-{version}-{platform.machine()}-{sys.platform}"
        with tarfile.open(dist / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
            archive.add(prefix, name, filter=anonymous)
    wheel = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--config-settings", "llvm=yes", "--wheel-dir"]
    subprocess.run([*wheel, str(dist), str(ROOT)], check=True)


if __name__ == "__main__":
    main()
