"""Reads what a recording stores, as docs/format.md says, without lastprof's help."""
import io
import subprocess
from collections import namedtuple
from pathlib import Path

from crafted import COLUMNS, HEADER, SAMPLES

Extent = namedtuple("Extent", "level is_whole iterations")
Advance = namedtuple("Advance", "level is_backward iterations")
Step = namedtuple("Step", "level access stride_bytes")


def unpacked(recording):
    """The records of all its chunks, as bytes."""
    (path,) = (path for path in Path(recording).glob("*.lpjob/*.lp*") if path.is_file())
    # The last chunk of a recorder that was killed may be cut.
    return subprocess.run(["zstd", "-dc"], input=path.read_bytes()[len(HEADER):],
                          capture_output=True).stdout


def varint(stream):
    """None at the end."""
    number = shift = 0
    while byte := stream.read(1):
        number |= (byte[0] & 127) << shift
        shift += 7
        if byte[0] < 128:
            return number
    return None


def unzigzag(number):
    return number >> 1 ^ -(number & 1)


def tagged(stream):
    while (tag := varint(stream)) is not None:
        yield tag, io.BytesIO(stream.read(varint(stream)))


def records(recording, kind):
    return [body for tag, body in tagged(io.BytesIO(unpacked(recording))) if tag == kind]


def fields(body, letters):
    """`letters` has an n for each number, and an s for each string."""
    return [unzigzag(varint(body)) if letter == "n" else body.read(varint(body))
            for letter in letters]


def samples(recording="rec"):
    """As dictionaries by column, with each copy on its own."""
    found = []
    for body in records(recording, SAMPLES):
        rows = [dict.fromkeys(COLUMNS, 0) for _ in range(varint(body))]
        for tag, cells in tagged(body):
            name, last = COLUMNS[tag - 1], 0
            for row in rows:
                cell = varint(cells)
                row[name] = last = last + unzigzag(cell) if name in ("time_us", "weight") else cell
        found += [row for row in rows for _ in range(1 + row["copies"])]
    return found


def extents(rows):
    cells = [row["loop_extent"] for row in rows]
    return [Extent(cell & 3, bool(cell & 4), cell >> 3) for cell in cells if cell]


def advances(rows):
    cells = [row["loop_advance"] for row in rows]
    return [Advance(cell & 3, cell >> 2 < 2, max((cell >> 2) - 2, 0)) for cell in cells if cell]


def steps(rows):
    cells = [row["loop_step"] for row in rows]
    return [Step(cell & 3, cell >> 2 & 4095, (cell >> 14) - 1) for cell in cells if cell]
