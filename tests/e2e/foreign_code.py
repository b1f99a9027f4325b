"""A recording whose code only objdump can decode, also where lastprof has Zydis."""
import shutil
from pathlib import Path

MACHINE = slice(18, 20)
AARCH64 = (183).to_bytes(2, "little")


def as_aarch64(recording, to="foreign"):
    """A copy whose binaries say that they are for AArch64. Their names and lines stay."""
    shutil.copytree(recording, to)
    for path in Path(to).rglob("files/*"):
        image = bytearray(path.read_bytes() if path.is_file() else b"")
        if image.startswith(b"\x7fELF"):
            image[MACHINE] = AARCH64
            path.unlink()
            path.write_bytes(image)
    return to
