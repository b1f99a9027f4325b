"""lastprof's own code in the program is kept apart, under one name."""
import re
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, assert_says, compile_program, lastprof, record, report

OWN = "[lastprof]"
# Nearly all that putc costs here is the probe.
HOT = PROGRAMS / "prints", "putc", 20_000_000, 0
TRACES = "liblastprof|probes/preload|lp_account|_Unwind|_dl_find_object"


@pytest.fixture(scope="module", params=[(), ("-g",)], ids=["flat", "stacks"])
def hot(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    summary = record(*HOT, verb="run", flags=("--io", *request.param), cwd=folder).stderr
    return folder / "rec", summary


@pytest.mark.parametrize("key", ["function", "symbol", "line", "module", "address", "loop"])
def test_it_is_one_row_and_the_last(hot, key):
    table = report(hot[0], key)
    own = table.row(module=OWN)
    assert own == table.rows[-1] and own["percent"] > 30 and not own["io_calls"]
    assert sum(table.values("percent")) == pytest.approx(100, abs=0.5)
    assert_says(table.notes, "own code", OWN)
    assert not re.search(TRACES, str(table.rows))


def test_no_output_names_its_parts(hot):
    recording, summary = hot
    assert_says(summary, "own code", OWN)
    texts = {path.name: path.read_text() for path in (recording / "report").iterdir()
             if path.suffix in (".csv", ".svg", ".html", ".txt")}
    texts.update(summary=summary, annotate=lastprof("annotate", recording).stdout)
    assert "functions.csv" in texts
    assert not [name for name, text in texts.items() if re.search(TRACES, text)]


def test_it_is_no_part_of_the_programs_stacks():
    record(PROGRAMS / "prints", "fprintf", 3_000_000, 0, flags=("--io", "-g"))
    folded = lastprof("export", "rec", "--format", "folded").stdout
    stacks = [line.rpartition(" ")[0] for line in folded.splitlines()]
    assert [stack for stack in stacks if OWN in stack] == [OWN]

    # The call that the probe passes on is the program's.
    assert any(re.search(r";main;descend;dump;[^;]*vfprintf", stack) for stack in stacks)
    assert not re.search(TRACES, folded)


def test_what_a_probe_calls_for_itself_is_its_own():
    """With no blanks to go by, the probe asks for the file's position around each fscanf."""
    Path("numbers").write_text("-1" * 100_000)
    record(PROGRAMS / "prints", "fscanf", 100_000, 0, flags=("--io", "-g"))
    symbols = " ".join(report(by="symbol").values("symbol"))
    assert OWN in symbols and not re.search("ftell|seek", symbols)


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["flat", "stacks"])
def test_the_region_library_and_what_it_calls_are_its_own(flags):
    library = BUILD / "probes"
    program = compile_program("gcc", "libraries/empty_regions.c", "-Wl,--no-as-needed",
                              f"-L{library}", f"-Wl,-rpath,{library}", "-llastprof")
    record(program, flags=flags)

    # With other clocks, only a stack can tell who has called the vDSO.
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource").read_text()
    least_percent = 60 if flags or source == "tsc\n" else 5
    assert report(by="module").row(module=OWN)["percent"] > least_percent
