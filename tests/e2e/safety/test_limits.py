"""The limits of docs/format.md: what is just within passes, and what is beyond costs no memory."""
import os
from pathlib import Path

import pytest

from crafted import (CHUNK, EVENT, FRAME, RUN, SAMPLES, SYMBOL, chunk, hits, put, sized, timer_run,
                     varint, write)
from harness import Table, assert_says, lastprof, need, sanitized

MIB = 1 << 20
MEMORY_MIB = 200


@pytest.fixture(autouse=True)
def zstd():
    need("zstd")


def limited(*arguments, **options):
    """ASan reserves terabytes of addresses, so there its own limit on one allocation stands in."""
    if not sanitized():
        limit = "sh", "-c", f'ulimit -v {MEMORY_MIB << 10} && exec "$@"', "sh"
        return lastprof(*arguments, under=limit, **options)
    limit = f":allocator_may_return_null=1:max_allocation_size_mb={MEMORY_MIB}"
    env = {**os.environ, "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + limit}
    return lastprof(*arguments, env=env, **options)


def table(*flags):
    return Table(limited("report", "rec", "--format", "json", *flags))


def padded(records, size):
    """With a record of an unknown kind, whose length takes four bytes."""
    whole = records + varint(99) + sized(bytes(size - len(records) - 5))
    assert len(whole) == size
    return whole


def test_largest_chunk_is_read_if_there_is_memory():
    write(chunk(padded(timer_run() + hits(), 256 * MIB)))
    assert Table(lastprof("report", "rec", "--format", "json")).total("cpu_clock_samples") == 1000
    assert_says(limited("report", "rec", status=1).stderr, "256 MiB", "not enough memory")


def test_larger_chunk_is_damage():
    write(chunk(timer_run() + hits()), chunk(padded(hits(), 256 * MIB + 1)))
    found = table()
    assert found.total("cpu_clock_samples") == 1000
    assert_says(found.warnings, "damaged")


def test_search_for_intact_chunks_ends():
    """Each of these frames holds the next in a block, so all run to the end of the file."""
    start = b"\x28\xb5\x2f\xfd\x24\x01"
    endless = (start + (len(start) << 3).to_bytes(3, "little")) * 200_000
    write(chunk(timer_run() + hits()), endless, chunk(hits()))
    found = table()
    assert found.total("cpu_clock_samples") == 1000
    assert_says(found.warnings, "damaged")


def test_samples_take_a_byte_each():
    write(chunk(timer_run() + hits() + 100_000 * (varint(SAMPLES) + sized(varint(65_536)))))
    assert table().total("cpu_clock_samples") == 1000


@pytest.mark.parametrize("length, is_read", [(131_071, True), (131_072, False), (20 * MIB, False)])
def test_name_length(length, is_read):
    write(chunk(timer_run() + put(SYMBOL, 1, "x" * length) + hits(offset=1)))
    found = table()
    assert found.values("function") == ["x" * length if is_read else "[unknown]"]
    assert ("damaged" in found.warnings) != is_read


@pytest.mark.parametrize("depth, is_whole", [(1024, True), (1025, False), (200_000, False)])
def test_stack_depth(depth, is_whole):
    frames = b"".join(put(FRAME, 8 + i, 7 + i if i else 1, 1, 1) for i in range(depth))
    write(chunk(timer_run() + put(SYMBOL, 1, "f") + frames + hits(offset=1, stack=7 + depth)))
    (line,) = limited("export", "rec", "--format", "folded").stdout.splitlines()
    names = line.rsplit(" ", 1)[0].split(";")
    assert (names == ["f"] * 1025) == is_whole
    assert is_whole or (names[0] == "[truncated]" and len(names) <= 1026)


def test_high_frame_numbers_of_many_periods_take_no_room():
    highest = 7 + 2**20
    for period in range(1, 13):
        run = put(RUN, "job", *[None] * 6, 0, 0, None, 0, 0, None, None, 1, None, "fp", None,
                  period)
        write(chunk(timer_run() + run + put(SYMBOL, 1, "f") + put(FRAME, highest, 1, 1, 1) +
                    hits(offset=1, stack=highest)), number=period)
    assert limited("export", "rec", "--format", "folded").stdout == f"f;f {12 * 10**9}\n"


def test_number_of_events():
    events = b"".join(put(EVENT, i, f"e{i}", f"e{i}") for i in range(1, 50_000))
    write(chunk(timer_run() + hits()), chunk(put(CHUNK, 1) + events))
    found = table()
    assert "e511" in found.columns and "e512" not in found.columns
    assert_says(found.warnings, "512 events")


def nested(depth):
    return "(" * depth + "page_faults" + ")" * depth


def test_deepest_formula_is_taken():
    limited("stat", "-m", f"m={nested(64)}", "--", "touch", "ran")
    assert Path("ran").exists()


@pytest.mark.parametrize("option, value, word", [
    ("-m", f"m={nested(65)}", "64 deep"),
    ("-m", f"m={nested(60_000)}", "4096"),
    ("-m", "m=" + "+".join(["1"] * 2049), "4096"),
    ("-e", "x" * 1025, "1024"),
], ids=["deep", "very deep", "long", "event"])
def test_expression_beyond_its_limit(option, value, word):
    assert_says(limited("stat", option, value, "--", "touch", "ran", status=125).stderr, word)
    assert not Path("ran").exists()


@pytest.mark.parametrize("depth, value", [(64, 10**9), (65, None), (60_000, None)])
def test_formula_in_a_recording(depth, value):
    formula = "(" * depth + "cpu_clock" + ")" * depth
    write(chunk(timer_run() + put(EVENT, 1, "deep", "deep", None, "sum", formula) + hits()))
    assert table().values("deep") == [value]
