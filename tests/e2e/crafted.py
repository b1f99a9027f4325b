"""Writes recordings record by record, as docs/format.md says, with whatever they are to claim."""
import os
import subprocess
from pathlib import Path

(CHUNK, RUN, EVENT, ENCODING, CPU, TOPOLOGY, THREAD, MODULE, SAMPLES, COUNT, PROGRESS, END, NOTE,
 METRIC, LABEL, SPAN, RANK, PACKED, FRAME, SYMBOL) = range(1, 21)
COLUMNS = ("event thread cpu time_us module offset weight merged region repeat running_ns task_ns "
           "copies data data_module data_address level latency stack path "
           "loop_extent loop_advance loop_step").split()
HEADER = b"LASTPROF\1" + bytes(7)


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zigzag(number):
    return varint(number << 1 ^ -(number >> 63 & 1))


def sized(body):
    return varint(len(body)) + body


def field(value):
    """None is an absent string."""
    if isinstance(value, int):
        return zigzag(value)
    return sized(b"" if value is None else os.fsencode(value) + b"\0")


def put(kind, *fields):
    return varint(kind) + sized(b"".join(map(field, fields)))


def samples(*rows):
    """Each row is a dictionary by column."""
    body = varint(len(rows))
    for tag, name in enumerate(COLUMNS, 1):
        values = [row.get(name, 0) for row in rows]
        if name in ("time_us", "weight"):
            cells = [zigzag(value - last) for value, last in zip(values, [0, *values])]
        else:
            cells = map(varint, values)
        if any(values):
            body += varint(tag) + sized(b"".join(cells))
    return varint(SAMPLES) + sized(body)


def chunk(records):
    """`zstd` notes the size only if it is told."""
    return subprocess.run(["zstd", "-1", "--check", f"--stream-size={len(records)}"], input=records,
                          stdout=subprocess.PIPE, check=True).stdout


def write(*chunks, to="rec", job="job", number=0):
    """Gives the job's folder."""
    folder = Path(to, f"{job}.lpjob")
    (folder / "files").mkdir(parents=True, exist_ok=True)
    (folder / f"{number}.lprec").write_bytes(HEADER + b"".join(chunks))
    return folder


def timer_run(text="app", job="job", rank=None):
    """All that a second of cpu-clock needs but samples: thread 1, and module 1 of generated code.

    `text` stands wherever a recording has free text."""
    second = 10**9
    return b"".join([
        put(CHUNK, 0, second, second),
        put(RUN, job, text, text, text, text, text, "0", 0, 0, None, 0,
            0 if rank is None else rank + 1, None, None, 1, None, "dwarf"),
        put(EVENT, 0, "cpu-clock", "cpu_clock", "ns", "sum", None, None, 10**6),
        put(ENCODING, 0, 0, text, text, 1),
        put(COUNT, 0, 0, second, second, second),
        put(CPU, 0, 0, 0, 0, 0, 0),
        put(THREAD, 1, 1, 9, 9, 0, text),
        put(MODULE, 1, "[jit]"),
        put(PROGRESS, second, second),
        put(END, second, 0, 0, second),
        b"" if rank is None else put(RANK, rank, 2, rank, text, "0"),
    ])


def hits(**cells):
    """A hundred samples in each tenth of timer_run's second."""
    plain = dict(thread=1, module=1, weight=10**6, copies=99, stack=1)
    return samples(*[{**plain, "time_us": step * 10**5, **cells} for step in range(10)])
