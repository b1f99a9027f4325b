"""annotate, --source-map and quickfix, on a program with one hot line."""
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import LASTPROF, PROGRAMS, assert_says, lastprof, line_of, need, record, run

# As saved on Windows long ago: CRLF, tabs and Latin-1, and an escape sequence for good measure.
LINES = [
    "volatile long sum;",
    *[f"/* filler {i} */" for i in range(20)],
    "__attribute__((noinline)) void spin(long n) {",
    "\tfor (long i = 0; i < n; i++)",
    "\t\tfor (long j = 0; j < n; j++) sum = sum * 3 + j; /* größe \x1b[2J */",
    "}",
    "int main(int argc, char **argv) { spin(8000 * argc); return !argv; }",
]
HOT = 24
SHOWN = "for (long j = 0; j < n; j++) sum = sum * 3 + j; /* größe ␛[2J */"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A recording without a copy of the source, which has since moved from old/ to new/."""
    need("gcc", "objdump")
    folder = tmp_path_factory.mktemp("annotate")
    (folder / "old").mkdir()
    (folder / "old/hot.c").write_bytes("\r\n".join(LINES).encode("latin-1"))
    run("gcc", "-O1", "-g", folder / "old/hot.c", "-o", folder / "hot")
    record(folder / "hot", to=folder / "rec")
    (folder / "old").rename(folder / "new")
    return folder


@pytest.fixture
def moved(built):
    shutil.copytree(built / "rec", "rec")
    shutil.copytree(built / "new", "new")
    return f"--source-map={built}/old=new"


def annotate(*arguments, **options):
    return lastprof("annotate", "rec", *arguments, **options).stdout


def hot_row(text):
    """The share, and what follows the line's number."""
    share, rest = re.search(rf"^ *([\d.]+) +{HOT}\b(.*)$", text, re.M).groups()
    assert float(share) > 80
    return rest


@pytest.mark.parametrize("name", [(), ("spin",), ("SPIN",), ("hot.c",), ("./hot.c",)])
def test_the_hot_line_has_its_share_and_its_text(moved, name):
    text = annotate(*name, "--source-map=/nowhere=/tmp", moved)
    assert hot_row(text).endswith(" " * 17 + SHOWN)
    assert not re.search("[\x1b\t]", text)


def test_cold_lines_are_folded(moved):
    text = annotate("hot.c", moved)
    assert "cold lines" in text and "filler 5" not in text


def test_nested_loops_are_marked(moved):
    text = annotate("spin", moved)
    assert hot_row(text).startswith(" ││ ")
    assert text.count("┌") == 2


def test_instructions_carry_the_share_of_their_function(moved):
    text = annotate("spin", "--asm", moved)
    assert SHOWN in text
    assert sum(map(float, re.findall(r"^ *([\d.]+) +0x[0-9a-f]+ ││ ", text, re.M))) > 80


@pytest.mark.parametrize("flags", [(), ("--asm",)])
def test_source_needs_no_objdump(moved, flags):
    text = annotate("spin", moved, *flags, env={**os.environ, "PATH": "/nowhere"})
    assert hot_row(text).endswith(SHOWN)
    if flags:
        assert_says(text, "objdump")


def test_missing_source_gives_counts_by_line_number(moved):
    text = annotate()
    assert hot_row(text).strip(" │") == ""
    assert_says(text, "not found", "--source-map")


def test_an_edited_source_is_not_shown(moved):
    Path("new/hot.c").write_text("edited\n" * 40)
    text = annotate(moved)
    assert hot_row(text).strip(" │") == ""
    assert_says(text, "warning", "newer")


@pytest.mark.parametrize("command", ["report", "plot"])
def test_a_mapped_source_is_kept(moved, command):
    lastprof(command, "rec", moved, env={**os.environ, "PATH": "/nowhere"})
    Path("new/hot.c").write_text("edited\n" * 40)
    assert hot_row(annotate(moved)).endswith(SHOWN)


def test_mistakes_are_named(moved):
    assert_says(lastprof("annotate", "rec", "spim", status=1).stderr, "did you mean", "spin")
    assert_says(lastprof("annotate", "rec", "spin", "--where=thread=9", status=1).stderr, "--where")
    for command in "annotate", "report", "plot":
        assert_says(lastprof(command, "rec", "--source-map=old", status=2).stderr, "OLD=NEW")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_refused(moved, no_color):
    ours, theirs = pty.openpty()
    subprocess.run([LASTPROF, "annotate", "rec", "spin", moved], stdout=theirs, check=True,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    text = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"spin" in text and (b"\x1b[" in text) == (not no_color)


@pytest.mark.parametrize("by", [(), ("--by=function",), ("--by=thread",)])
def test_quickfix_leads_to_the_hot_line(moved, by):
    lines = lastprof("report", "rec", "--format=quickfix", moved, *by).stdout.splitlines()
    assert lines[0].startswith(f"{Path.cwd()}/new/hot.c:{HOT}: percent ")
    assert all(re.match(r"[^:]+:\d+: \S", line) for line in lines)


def test_simulated_figures_are_labelled():
    need("valgrind")
    record(PROGRAMS / "matrix", 1024, flags=("--simulate",))
    assert max(map(len, annotate("by_columns").splitlines())) <= 120
    rows = annotate("by_columns", "--format", "full").splitlines()
    (row,) = (row for row in rows if "line: columns" in row)
    end = rows[1].index("l1d_misses_sim") + len("l1d_misses_sim")
    assert int(row[:end].split()[-1].replace(",", "")) == pytest.approx(1024 ** 2, rel=0.01)
    assert str(line_of("matrix.c", "columns")) in row.split()
