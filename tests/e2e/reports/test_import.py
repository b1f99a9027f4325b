"""`import`, on real machines' files and on fresh ones of `perf record`."""
import collections
import os
import re
import shutil
import struct
from pathlib import Path

import pytest

from call_trees import stacks_of, tree
from harness import (SHARES, SOURCE, assert_known_shares, assert_says, compile_program, contents,
                     lastprof, need, parse_csv, report, run)

DATA = SOURCE.parent / "shared/data/perf-data"
NAMES = sorted(path.stem for path in DATA.glob("*.data")) or ["absent"]
COLUMNS = {"branch-instructions": "branches"}


def real(name):
    if not DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return DATA / f"{name}.data"


def imported(path, *flags, **options):
    return lastprof("import", path, "-o", "rec", "--force", *flags, **options)


def column_of(perfs_name):
    name = perfs_name.split("/")[-2 if "/" in perfs_name else 0].split(":")[0]
    return re.sub(r"\W+", "_", COLUMNS.get(name, name))


@pytest.mark.parametrize("name", NAMES)
def test_real_file_gives_perfs_samples_and_periods(name):
    assert "Warning" not in imported(real(name), "--symfs", ".").stderr
    expected = {(column_of(row["event"]), row["dso"]): [int(row["samples"]), int(row["period_sum"])]
                for row in parse_csv((DATA / "expected" / f"{name}.csv").read_text())}
    found = collections.defaultdict(lambda: [0, 0])
    for row in report(by="module").rows:
        for column in row:
            if row.get(f"{column}_samples"):
                sums = found[column, os.path.basename(row["module"])]
                sums[0] += row[f"{column}_samples"]
                sums[1] += row[column]
    assert dict(found) == expected


def test_real_counters_give_ratios_and_plots():
    need("gnuplot")
    imported(real("six-events"))
    row = report(by="module").rows[0]
    assert row["ipc"] == pytest.approx(row["instructions"] / row["cycles"], rel=1e-4)
    assert row["ipc_low"] < row["ipc"] < row["ipc_high"] and row["cache_mpki"] > 0
    assert row["seconds_est"] is None
    summary = lastprof("report", "rec").stdout
    assert "IPC" in summary and "exit" not in summary and "no multiplexing" not in summary
    lastprof("plot", "rec")
    assert_says(Path("rec/report/functions.svg").read_text(), "IPC")


@pytest.mark.parametrize("name, word", [("fixed-period-throttled", "throttled"),
                                        ("lost-samples", "2 lost")])
def test_gaps_are_stated(name, word):
    imported(real(name))
    assert_says(report(by="module").notes, word)


def test_kernel_and_its_modules_are_kernel_activity():
    imported(real("callchain"))
    table = report(by="module,activity")
    for module in "[kernel.kallsyms]", "[ath9k]":
        assert table.row(module=module)["activity"] == "kernel"


def perf_record(*flags, to="perf.data", **options):
    need("perf")
    shutil.copy(SHARES, "app")
    return run("perf", "record", "--no-bpf-event", "--no-buildid-cache", "-q", "-e", "cpu-clock:u",
               "-o", to, *flags, "--", "./app", 300, **options)


@pytest.mark.parametrize("flags", [(), ("-z",), ("-g", "-c", 1_000_003),
                                   ("-z", "--call-graph", "dwarf", "--buildid-mmap")])
def test_fresh_file_gives_the_known_lines(flags):
    perf_record(*flags)
    imported("perf.data")
    os.remove("app")
    listed = run("perf", "script", "--fields", "period", "--hide-call-graph").stdout.split()
    table = report()
    assert table.total("cpu_clock_samples") == len(listed)
    assert table.total("cpu_clock") == sum(map(int, listed))
    assert_known_shares()


def test_pipe_form_through_a_pipe():
    with open("piped", "wb") as out:
        perf_record("-z", to="-", stdout=out)
    imported("-", under=("sh", "-c", 'cat piped | "$@"', "sh"))
    assert_known_shares()


def test_symfs_finds_a_binary_and_another_one_gives_no_names(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())  # perf's cache in ~/.debug may have the binary
    perf_record()
    os.mkdir("root")
    os.rename("app", "root/app")
    shutil.copy(SHARES.parent / "faults", "app")
    imported("perf.data")
    table = report()
    assert table.rows[0]["function"] == "[unknown]"
    assert_says(table.notes, "--symfs")
    imported("perf.data", "--symfs", "root")
    assert_known_shares()


@pytest.mark.parametrize("name", ["single-event", "piped-six-events", "piped-zstd-aarch64"])
def test_cut_or_damaged_file_gives_what_is_readable(name):
    whole = real(name).read_bytes()
    samples = []
    for size in [*range(7, len(whole), len(whole) // 11), len(whole) - 1]:
        Path("cut").write_bytes(whole[:size])
        done = imported("cut", status=None)
        assert_says(done.stderr, "cut" if size > 7 else "perf record")
        samples.append(report(by="module").total("cycles_samples") if done.returncode == 0 else 0)
        Path("damaged").write_bytes(whole[:size] + b"\xff" * 9 + whole[size + 9:])
        if imported("damaged", status=None).returncode != 1:
            report(by="thread,cpu,module")
    assert samples == sorted(samples) and samples[-1] > 0


def test_bad_input_leaves_an_earlier_recording():
    imported(real("single-event"))
    before = contents("rec")
    Path("text").write_text("not perf's")
    for path in "text", "absent", ".":
        assert_says(imported(path, status=1).stderr, path)
    assert_says(lastprof("import", real("group"), "-o", "rec", status=1).stderr, "--force")
    assert contents("rec") == before


def test_events_that_were_only_read_are_empty():
    need("perf")
    run("perf", "record", "--no-bpf-event", "-N", "-q", "-e", "{cpu-clock:u,page-faults:u}:S", "-o",
        "perf.data", SHARES, 50)
    imported("perf.data")
    assert set(report().values("page_faults")) == {None}


@pytest.mark.parametrize("flags, path", [((), "perf.data"), (("-z",), "perf.data/data")])
def test_folder_of_threads_gives_all_its_samples(flags, path):
    perf_record("--threads", *flags)
    assert "Warning" not in imported(path).stderr
    listed = run("perf", "script", "--fields", "period").stdout.split()
    assert report().total("cpu_clock_samples") == len(listed)
    assert_known_shares()


def test_file_without_its_samples_is_refused():
    perf_record("--threads")
    shutil.copy("perf.data/data", "alone")
    assert_says(imported("alone", status=1).stderr, "--threads", "folder")


def records_of(piped):
    start = 16
    while start < len(piped):
        kind, misc, size = struct.unpack_from("<IHH", piped, start)
        yield kind, misc, piped[start + 8:start + size]
        start += size


def with_deferred_chains(piped, lost_cookie):
    """Moves each sample's chain into a record 22, as a kernel does that defers them."""
    def record(kind, misc, body):
        return struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    sample, deferred_chain, user, user_deferred = 9, 22, -512, -640
    result, cookie = piped[:16], 0
    for kind, misc, body in records_of(piped):
        if kind != sample:
            result += record(kind, misc, body)
            continue

        # After the address come the fields that end every other record, and then the chain.
        cookie += 1
        length_at = body.index(struct.pack("<q", user)) - 8
        stamp, chain = body[8:length_at], body[length_at + 16:]
        marker = struct.pack("<QqQ", 2, user_deferred, cookie)
        result += record(sample, misc, body[:length_at] + marker)
        if cookie != lost_cookie:
            counts = struct.pack("<QQ", cookie, len(chain) // 8)
            result += record(deferred_chain, 2, counts + chain + stamp)
    return result


def test_deferred_chains_are_joined_with_their_samples():
    need("perf")
    program = compile_program("gcc", "paths.c", "-g", "-O0", "-fno-omit-frame-pointer", "-pthread")
    with open("piped", "wb") as out:
        run("perf", "record", "--no-bpf-event", "-N", "-q", "-e", "cpu-clock:u", "-c", 1_000_003,
            "-g", "-o", "-", program, 100, stdout=out)
    imported("piped")
    samples, stacks = report().total("cpu_clock_samples"), stacks_of(tree())
    assert any(stack.endswith("main;direct;inlined;leaf") for stack in stacks)

    Path("deferred").write_bytes(with_deferred_chains(Path("piped").read_bytes(), None))
    imported("deferred")
    assert stacks_of(tree()) == stacks

    Path("deferred").write_bytes(with_deferred_chains(Path("piped").read_bytes(), 20))
    imported("deferred")
    table = tree()
    assert report().total("cpu_clock_samples") == samples
    (truncated,) = table.where(function="[truncated]")
    assert any(row["cpu_clock_samples"] for row in table.where(parent=truncated["node"]))
