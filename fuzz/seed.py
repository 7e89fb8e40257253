"""Fills fuzz/corpus from the project's own shaders and scripts. It needs `spirv-as` and NumPy.

usage: fuzz/seed.py LANECRAFT
"""

import hashlib
import io
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SHADER = re.compile(r"^\s*SHADER compute \S+ (GLSL|SPIRV-ASM)[^\n]*\n(.*?)^\s*END\b", re.MULTILINE | re.DOTALL)
# As in fuzz_targets/values.rs.
SOURCE, JSON, NPY, PICTURE, RAW = range(5)
LAYOUTS = 16


def keep(target: str, data: bytes) -> None:
    folder = ROOT / "fuzz" / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def files(pattern: str) -> list[Path]:
    return [path for folder in ("bench", "crates", "examples", "tests") for path in (ROOT / folder).rglob(pattern)]


def seed_amber() -> None:
    for script in files("*.amber"):
        # The parser does not look inside a shader, so mutations there are wasted.
        keep("amber", SHADER.sub(lambda found: found[0].replace(found[2], "text\n"), script.read_text()).encode())


def seed_spirv(lanecraft: str) -> None:
    shaders = {("GLSL", path.read_text()) for path in files("*.comp")}
    shaders.update(shader for script in files("*.amber") for shader in SHADER.findall(script.read_text()))
    with tempfile.TemporaryDirectory() as folder:
        for language, text in shaders:
            assembly = text.encode()
            if language == "GLSL":
                source = Path(folder, "a.comp")
                source.write_text(text)
                assembly = subprocess.run([lanecraft, "inspect", "--emit=spirv", source], capture_output=True).stdout
            assembled = subprocess.run(["spirv-as", "-", "-o", "-"], input=assembly, capture_output=True)
            # A shader that needs defines or includes gives nothing.
            if assembly and assembled.returncode == 0:
                keep("spirv", assembled.stdout)


def npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def png(bits: int, colour: int, channels: int, width: int, height: int) -> bytes:
    def chunk(name: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    rows = (b"\0" + bytes(range(width * channels * bits // 8))) * height
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, colour, 0, 0, 0))
    palette = chunk(b"PLTE", bytes(range(48))) if colour == 3 else b""
    return b"\x89PNG\r\n\x1a\n" + header + palette + chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")


def jpeg(lanecraft: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        shader, picture = Path(folder, "a.comp"), Path(folder, "a.jpg")
        shader.write_text(
            "layout(binding = 0, rgba8) uniform image2D a; void main() { imageStore(a, ivec2(0), vec4(1)); }"
        )
        subprocess.run([lanecraft, "run", shader, "--in=a=random:8x8", f"--out=a={picture}"], check=True)
        return picture.read_bytes()


def seed_values(lanecraft: str) -> None:
    json = ["[1, 2, 3, 4]", "[[[0.5, 1], [0, 1]], [[1, 0], [1e-3, 0]]]", '["nan", "-inf", "0x10", true]', "7"]
    json += [
        '{"a": 1, "b": [1, 2, 3], "c": [4, 5]}',
        '[{"a": 1, "b": [1, 2, 3]}, {"a": 2, "b": [4, 5, 6]}]',
        '"&b.bin"',
    ]
    sources = [
        "zeros",
        "zeros:4",
        "zeros:2x2",
        "random",
        "random:8:-1..1e3",
        "random:2x2x6:0..1",
        "@v",
        "-0x1p3",
        *json,
    ]
    record = np.dtype([("a", "<i4"), ("b", ">f4", (3,))])
    arrays = [np.arange(12).astype(kind) for kind in ("<f4", ">f8", "<f2", "u1", "<i8", "?")]
    arrays += [np.ones((2, 3, 4), "<u2", order="F"), np.ones((6, 2, 2), "<f4"), np.ones(3, record), np.ones((), "<i4")]
    pictures = [png(8, 6, 4, 2, 2), png(16, 0, 1, 2, 12), png(8, 3, 1, 4, 1), png(8, 2, 3, 3, 2), jpeg(lanecraft)]
    inputs = [(SOURCE, text.encode()) for text in sources] + [(JSON, text.encode()) for text in json]
    inputs += [(NPY, npy(array)) for array in arrays] + [(PICTURE, data) for data in pictures] + [(RAW, bytes(64))]
    for layout in range(LAYOUTS):
        for kind, data in inputs:
            keep("values", bytes([kind, layout, 0]) + data)


if __name__ == "__main__":
    seed_amber()
    seed_values(sys.argv[1])
    seed_spirv(sys.argv[1])
