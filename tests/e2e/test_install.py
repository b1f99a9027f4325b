"""The installed tree, and what the program says about itself."""
import os

import pytest

from harness import BUILD, SHARES, TIMER, assert_known_shares, assert_says, lastprof, need, run


def test_installed_tree_can_be_moved(tmp_path):
    need("cmake", "gnuplot")
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    os.rename("first", "second place")
    run("second place/bin/lastprof", "run", "-o", "rec", *TIMER, "--", SHARES, 300)
    assert_known_shares()
    assert os.path.getsize("rec/report/functions.svg") > 0


def test_version():
    name, version = lastprof("--version").stdout.split()[:2]
    assert name == "lastprof" and version[0].isdigit()


@pytest.mark.parametrize("command, words", [
    ([], ["run", "record", "report", "plot"]),
    (["run"], ["--output", "--pin", "--delay", "--max-size", "--force"]),
    (["record"], ["--output", "--pin", "--delay", "--max-size", "--force"]),
    (["report"], ["--by", "--where", "--sort", "--top", "--format"]),
    (["plot"], ["--output"]),
])
def test_help(command, words):
    assert_says(lastprof(*command, "--help").stdout, *words)
