"""Gives pytest a `subgroup_size` fixture, and collects AmberScript files as tests."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from . import Fault, Unsupported, run_script

FIXTURE_SIZES = [4, 8, 16, 32, 64, 128]


def _sizes(text: str) -> list[int]:
    sizes = [int(size) for size in text.split(",")]
    if not set(sizes) <= {1, 2, *FIXTURE_SIZES}:
        raise ValueError(text)
    return sizes


# argparse names the function in its error.
_sizes.__name__ = "list of powers of two from 1 to 128"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lanecraft")
    about = "the sizes for the subgroup_size fixture (default: 4 to 128) and for .amber files (default: the device's)"
    group.addoption("--subgroup-size", dest="subgroup_sizes", type=_sizes, metavar="N,...", help=about)
    group.addoption("--lanecraft-device", default="cpu", metavar="D", help="the device for .amber files (default: cpu)")
    group.addoption("--lanecraft-check", action="store_true", help="run .amber files under the checker")


def pytest_configure(config: pytest.Config) -> None:
    # The sizes are known only now. As a fixture's parameters, they give way to a project's own fixture of that name.
    class Fixtures:
        @pytest.fixture(params=config.getoption("subgroup_sizes") or FIXTURE_SIZES)
        def subgroup_size(self, request: pytest.FixtureRequest) -> int:
            """Each subgroup size in turn."""
            return int(request.param)

    config.pluginmanager.register(Fixtures(), "lanecraft-fixtures")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return ScriptFile.from_parent(parent, path=file_path) if file_path.suffix.lower() == ".amber" else None


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        for size in self.config.getoption("subgroup_sizes") or [None]:
            item = Script.from_parent(self, name=f"script[{size}]" if size else "script")
            item.subgroup_size = size
            yield item


class Script(pytest.Item):
    subgroup_size: int | None = None

    def runtest(self) -> None:
        device, check = self.config.getoption("lanecraft_device"), self.config.getoption("lanecraft_check")
        try:
            output = run_script(self.path, device=device, subgroup_size=self.subgroup_size, check=check)
        except Unsupported as reason:
            raise pytest.skip.Exception(str(reason)) from None
        except Fault as fault:
            raise pytest.fail.Exception(str(fault), pytrace=False) from None
        self.add_report_section("call", "stdout", "".join(f"{line}\n" for line in output))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}::{self.name}"
