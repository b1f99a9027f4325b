"""scripts/check-layout.py, on small made-up trees."""
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-layout.py"


def includes(*headers):
    return "".join(f'#include "{header}"\n' for header in headers)


def many(pattern, count):
    return {pattern.format(number): "" for number in range(count)}


@pytest.fixture
def faults(tmp_path):
    """The lines that the script prints for a tree of these files."""
    def check(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
        assert result.stderr == ""
        assert result.returncode == (1 if result.stdout else 0)
        return result.stdout.splitlines()
    return check


def test_a_sound_tree_passes(faults):
    assert faults({
        **many("recording/{}.c", 20), **many("recording/{}.h", 30),
        **many("tests/e2e/jobs/test_{}.py", 20), "tests/e2e/jobs/harness.py": "",
        **many("tests/programs/{}.c", 21),
        "symbols/elf/file.h": '/* Not this:\n#include "symbols/binary.h" */\n',
        "symbols/binary.h": includes("symbols/elf/file.h"),
        "symbols/binary.c": includes("symbols/binary.h", "events.def"),
        "cli/main.c": includes("symbols/binary.h", "recording/1.h"),
    }) == []


def test_a_tree_without_sources_fails(faults, tmp_path):
    assert faults({}) == [f"{tmp_path}: holds none of the project's sources"]


@pytest.mark.parametrize("pattern", ["recording/{}.c", "plots/html/{}.c", "tests/cli/test_{}.c",
                                     "tests/e2e/test_{}.py", "tests/e2e/jobs/test_{}.py"])
def test_a_crowded_folder_fails(faults, pattern):
    assert faults({"cli/main.c": "", **many(pattern, 21)}) == [
        f"{Path(pattern).parent}: has 21 source files; at most 20 belong in a folder"]


@pytest.mark.parametrize("user, header, reason", [
    ("recording/a.c", "symbols/b.h", "symbols comes after recording"),
    ("analysis/model/a.h", "analysis/query/b.h", "analysis/query comes after analysis/model"),
    ("symbols/elf/a.c", "symbols/b.h", "symbols comes after symbols/elf"),
    ("probes/a.c", "probes/timer/b.h", "probes/timer comes after probes"),
    ("analysis/base/a.c", "sampling/base/b.h", "analysis and sampling never include each other"),
    ("sampling/base/a.c", "analysis/base/b.h", "sampling and analysis never include each other"),
    ("cli/main.c", "tests/unit.h", "tests is not among the layers"),
])
def test_an_include_against_the_order_fails(faults, user, header, reason):
    assert faults({user: includes(header), header: ""}) == [
        f"{user}: includes {header}, but {reason}"]


def test_a_relative_include_is_followed(faults):
    assert faults({"recording/a.c": includes("../symbols/b.h"), "symbols/b.h": ""}) == [
        "recording/a.c: includes symbols/b.h, but symbols comes after recording"]


@pytest.mark.parametrize("folder", ["analysis/extras", "analysis", "plots/html/deeper"])
def test_an_unlisted_folder_fails(faults, folder):
    assert faults({f"{folder}/a.c": ""}) == [
        f"{folder}/a.c: {folder} is not among the layers of scripts/check-layout.py"]


def test_a_declaration_of_what_a_later_folder_defines_fails(faults):
    assert faults({
        "cli/common/a.h": "int lp_run(void);\n",
        "cli/commands/run.c": includes("cli/common/a.h") + "int lp_run(void)\n{\n}\n",
    }) == ["cli/common/a.h: declares what cli/commands/run.c defines, "
           "but cli/commands comes after cli/common"]


@pytest.mark.parametrize("folder", ["topology", "probes/preload", "tests/plots"])
def test_a_circle_is_told_once_with_its_files(faults, folder):
    a, b, c = (f"{folder}/{name}" for name in "abc")
    assert faults({
        f"{a}.h": "", f"{a}.c": includes(f"{a}.h", f"{b}.h"),
        f"{b}.h": includes(f"{c}.h"),
        f"{c}.h": "", f"{c}.c": includes(f"{c}.h", f"{a}.h"),
    }) == [f"{a}: is in a circle: {a}.c includes {b}.h; {b}.h includes {c}.h; "
           f"{c}.c includes {a}.h"]


@pytest.mark.parametrize("declaration, definition, is_part", [
    ("char *lp_name(int of);", "char *lp_name(int of)\n{\n}", True),
    ("extern const lp_row lp_rows[];", "const lp_row lp_rows[] = {0};", True),
    ("char *lp_name(int of);", "void lp_other(void)\n{\n    lp_name(1);\n}", False),
])
def test_a_file_belongs_to_the_header_that_it_implements(faults, declaration, definition, is_part):
    found = faults({
        "recording/a.h": declaration,
        "recording/part.c": includes("recording/a.h", "recording/b.h") + definition,
        "recording/b.h": includes("recording/a.h"),
    })
    circle = ("recording/a: is in a circle: recording/part.c includes recording/b.h; "
              "recording/b.h includes recording/a.h")
    assert found == ([circle] if is_part else [])
