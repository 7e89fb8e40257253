from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Unpack

_Path: TypeAlias = str | PathLike[str]
_Extent: TypeAlias = int | Sequence[int]

VERSION: str

class Error(Exception):
    """The base of lanecraft's exceptions. Each has the text that the command prints."""

class CompileError(Error):
    """A shader that does not compile."""

class InputError(Error):
    """A name, a value or an option that does not suit."""

class Unsupported(Error):
    """Something that the device, or lanecraft, lacks."""

class Fault(Error):
    """An access out of bounds, a timeout or a lost device."""

class _Options(TypedDict, total=False):
    defines: Mapping[str, object]
    include_dirs: Sequence[_Path]
    entry: str | None
    target_env: str | None
    strict: bool
    constants: Mapping[str, float] | Mapping[int, float]
    device: str
    subgroup_size: int | None
    robust: bool

class _Device(TypedDict):
    name: str
    available: bool
    description: str
    subgroup_size: int | None
    subgroup_sizes: list[int]

@final
class Shader:
    """A shader, compiled for one device. Any thread may use it."""

    def __new__(cls, path: _Path, **options: Unpack[_Options]) -> Shader:
        """Reads a `.spv` module, `.spvasm` assembly, or GLSL under any other name."""

    @staticmethod
    def from_glsl(source: str, name: str = "shader.comp", **options: Unpack[_Options]) -> Shader: ...
    @staticmethod
    def from_spirv(module: bytes, name: str = "shader.spv", **options: Unpack[_Options]) -> Shader: ...
    def run(
        self,
        inputs: dict[str, Any] | None = None,
        /,
        *,
        groups: _Extent | None = None,
        invocations: _Extent | None = None,
        timeout: float | None = None,
        samplers: dict[str, str] | None = None,
        images: dict[str, str] | None = None,
        **named: Any,
    ) -> Results:
        """Runs it once, and writes into the arrays and buffers that it is given."""

    def check(
        self,
        inputs: dict[str, Any] | None = None,
        /,
        *,
        subgroup_sizes: Sequence[int] = ...,
        partial_subgroups: bool = False,
        allow: Sequence[str] = ...,
        **keywords: Any,
    ) -> list[Finding]:
        """Takes the keywords of `run`, and returns what the checker finds, errors first."""

    def bench(
        self, inputs: dict[str, Any] | None = None, /, *, runs: int | None = None, **keywords: Any
    ) -> list[float]:
        """Takes the keywords of `run`, and returns each dispatch's seconds, the fastest first."""

    @property
    def device(self) -> str: ...
    @property
    def workgroup_size(self) -> tuple[int, int, int]: ...
    @property
    def subgroup_size(self) -> int: ...
    @property
    def notes(self) -> list[str]:
        """What the compiler supplied, and its warnings."""

    @property
    def spirv(self) -> bytes: ...

@final
class Results:
    """A run's buffers and images, by name."""

    def __getitem__(self, name: str, /) -> NDArray[Any]: ...
    def __iter__(self) -> Iterator[str]: ...
    def keys(self) -> list[str]:
        """The names of those that the shader may write."""

    def save(self, name: str, path: _Path) -> None:
        """Saves one, as `--out` does."""

    @property
    def messages(self) -> list[str]:
        """What `debugPrintfEXT` printed."""

    @property
    def seconds(self) -> float: ...
    @property
    def groups(self) -> tuple[int, int, int]: ...

@final
class Buffer:
    """A copy of an array, which stays on its device between runs."""

    def __new__(cls, values: ArrayLike, device: str = "cpu") -> Buffer: ...
    def numpy(self) -> NDArray[Any]:
        """A copy of what it holds now."""

    def write(self, values: ArrayLike) -> None:
        """Fills it with an array of its shape, or with one number."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def device(self) -> str: ...
    @property
    def address(self) -> int:
        """Its device address, for a buffer reference. It is valid for as long as the buffer lives."""

@final
class Location:
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def text(self) -> str | None: ...
    @property
    def label(self) -> str | None: ...

@final
class Finding:
    """One fault, however often it happened. `str` gives the text that the command prints."""

    @property
    def kind(self) -> str: ...
    @property
    def severity(self) -> Literal["error", "warning", "note"]: ...
    @property
    def is_error(self) -> bool: ...
    @property
    def message(self) -> str: ...
    @property
    def locations(self) -> list[Location]: ...
    @property
    def help(self) -> list[str]: ...
    @property
    def subgroup_sizes(self) -> list[int]:
        """Those that it takes to see it."""

def devices() -> list[_Device]: ...
def run_script(path: _Path, *, device: str = "cpu", subgroup_size: int | None = None, check: bool = False) -> list[str]:
    """Runs an AmberScript file, and returns what it printed. Raises `Fault` if it fails, or `Unsupported`."""

def reduce(name: str, values: ArrayLike, axis: int | None, device: str | None) -> Any: ...
def scan(values: ArrayLike, exclusive: bool, device: str | None) -> Any: ...
def compact(values: ArrayLike, flags: ArrayLike, device: str | None) -> Any: ...
def restride(data: ArrayLike, sizes: tuple[int, int, int], device: str | None) -> Any: ...
