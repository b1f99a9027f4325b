"""The report folder, and names that need quoting on their way into it."""
import os
import shutil
from pathlib import Path

import pytest

from harness import (BUILD, SHARES, SOURCES, assert_known_shares, assert_says, compile_program,
                     contents, lastprof, line_of, need, parse_csv, record, report, run)
from report_folder import labels, read_csv

TABLES = ["functions", "lines", "cores"]
PLOTS = ["functions", "lines", "misses", "cores"]


@pytest.fixture(autouse=True)
def gnuplot():
    need("gnuplot")


@pytest.fixture(scope="module")
def stencil(tmp_path_factory):
    """The example's recording, and what `run` printed."""
    folder = tmp_path_factory.mktemp("stencil") / "rec"
    return folder, record(BUILD / "examples/stencil", 1024, 20, to=folder, verb="run", events=())


def test_run_prints_the_summary_and_writes_the_report(stencil):
    folder, done = stencil
    assert_says(done.stderr, "sweep_columns", "sweep_rows", "stencil.c", folder / "report")
    assert [line.split(":")[0] for line in done.stdout.splitlines()] == ["slow", "fast"]
    assert "warning" not in done.stderr.lower()
    for table in TABLES:
        assert read_csv(folder / f"report/{table}.csv")
    for plot in PLOTS:
        assert labels(folder / f"report/{plot}.svg")
    assert "sweep_columns" in labels(folder / "report/functions.svg")
    assert "stencil.c:" in labels(folder / "report/lines.svg")
    assert "out[i][j] = 0.25 * (old[i - 1][j]" in labels(folder / "report/source.svg")


def test_source_text_stays_text():
    text = "/* `touch ran` @figure 'a''b' \"\\n\" <&> ]]> x_1^2 é */"
    Path("odd.c").write_text(f"int main(void) {{\n\t{text}\n"
                             "\tfor (volatile int i = 0; i < 100000000; i++);\n}\n",
                             encoding="utf-8")
    run("gcc", "-g", "odd.c", "-o", "odd")
    record(Path("odd").resolve(), verb="run")
    assert text in labels("rec/report/source.svg").replace("\u2060", "")
    assert not Path("rec/report/ran").exists()


@pytest.mark.parametrize("table, key", [("functions", "function"), ("lines", "line")])
def test_csv_files_are_the_reports_tables(stencil, table, key):
    folder, _ = stencil
    printed = parse_csv(
        lastprof("report", folder, "--by", key, "--own-code", "--format", "csv").stdout)
    written = read_csv(folder / f"report/{table}.csv")
    assert [{column: row[column] for column in printed[0]} for row in written] == printed


def test_cores_are_in_topology_order(stencil):
    order = ["package", "numa", "l3", "core", "cpu"]
    places = [[int(row[key] or 0) for key in order]
              for row in read_csv(stencil[0] / "report/cores.csv")]
    assert places and places == sorted(places)


def test_plot_writes_what_run_wrote(stencil):
    folder, _ = stencil
    lastprof("plot", folder, "-o", "out")
    assert contents("out") == contents(folder / "report")


def test_plot_defaults_to_the_recordings_folder(shares_recording):
    shutil.copytree(shares_recording, "rec")
    assert not os.path.exists("rec/report")
    for _ in range(2):
        lastprof("plot", "rec")
    assert f"shares.c:{line_of('shares.c', 'sixty')}" in labels("rec/report/lines.svg")


def test_scripts_stand_alone_and_read_the_csv(stencil):
    shutil.copytree(stencil[0] / "report", "moved", ignore=shutil.ignore_patterns("*.svg"))
    table = Path("moved/functions.csv")
    table.write_text(table.read_text().replace("sweep_columns", "edited_by_hand"))
    for plot in PLOTS:
        assert run("gnuplot", f"{plot}.gp", cwd="moved").stderr == ""
        assert labels(f"moved/{plot}.svg")
    assert "edited_by_hand" in labels("moved/functions.svg")


def test_without_gnuplot_the_scripts_are_still_written():
    done = record(SHARES, 50, verb="run", env=dict(os.environ, PATH="/nonexistent"))
    assert_says(done.stderr, "gnuplot")
    assert {path.suffix for path in Path("rec/report").glob("[!.]*")} == {".csv", ".gp", ".html"}


def test_run_without_samples():
    done = record("true", verb="run", flags=("-F", 1))
    assert_says(done.stderr, "no samples")
    assert "gnuplot" not in done.stderr
    assert read_csv("rec/report/functions.csv") == []


def test_cpp_names_are_intact_everywhere():
    record(compile_program("g++", "names.cpp", "-g"), verb="run")
    names = report().values("function")[:2]
    template, literal = sorted(names, reverse=True)
    assert "solver::grid<solver::pair_of<int,solver::pair_of<char,double>>,3>::relax_all" \
        in template.replace(" ", "")
    assert 'operator""_ms' in literal.replace(" ", "")
    assert [row["function"] for row in read_csv("rec/report/functions.csv")[:2]] == names
    # A label may shorten a long name, but must not garble what it keeps.
    assert_says(labels("rec/report/functions.svg").replace(" ", ""), "relax_all", 'operator""_ms')


@pytest.mark.parametrize("name", ["été, 計算", "a\"b' `>ran` $c_d^{e}@&<"])
def test_odd_paths_are_intact_everywhere(tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    source = shutil.copy(SOURCES / "shares.c", folder / f"{name}.c")
    program = compile_program("gcc", source, "-g", to=folder / name)
    record(program, 300, verb="run", to=folder / "rec")
    assert_known_shares(folder / "rec", path=source)
    row = read_csv(folder / "rec/report/lines.csv")[0]
    assert (row["file"], row["module"]) == (str(source), str(program))
    assert f"{name}.c:" in labels(folder / "rec/report/lines.svg")
    assert not list(tmp_path.rglob("ran"))


def test_path_that_is_not_utf8():
    program = shutil.copy(SHARES, os.fsdecode(b"./caf\xe9"))
    record(program, 100, verb="run")
    text = lastprof("report", "rec", "--by", "module", "--format", "json").stdout
    assert b"/caf" in text.encode("utf-8")
    assert "sixty" in labels("rec/report/functions.svg")


def test_locale_with_a_decimal_comma(tmp_path):
    if run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./comma", status=None).returncode:
        pytest.skip("the definition of the de_DE locale is not installed")
    german = dict(os.environ, LOCPATH=str(tmp_path), LC_ALL="comma")
    done = record("sh", "-c", '"$0" 300; env printf %.1f 1', SHARES, verb="run", env=german,
                  flags=("--delay", "0.001"))
    assert done.stdout == "1,0"
    for form in "csv", "json":
        arguments = ("report", "rec", "--by", "line", "--format", form)
        assert lastprof(*arguments, env=german).stdout == lastprof(*arguments).stdout
    lastprof("plot", "rec", "-o", "plain")
    assert contents("rec/report") == contents("plain")
