"""The rule for running a test again, tried on small tests under this suite's own settings."""
import os
import sys
from pathlib import Path

import pytest

from harness import SOURCE, about, between, run

# It fails in its own way on each of its first runs, and then passes.
TEST = """
from pathlib import Path
from harness import Noisy

def test_figure():
    runs = Path(__file__).with_name("runs")
    with runs.open("a") as file:
        file.write("x")
    figure, count = [*{results}, (100, 1)][len(runs.read_text()) - 1]
    assert count == 1
    assert [figure] == [Noisy(100, abs=10)]
"""


@pytest.mark.parametrize("results, status, runs", [
    pytest.param([(110, 1)], 0, 1, id="within the tolerance"),
    pytest.param([(120, 1)], 0, 2, id="a near miss"),
    pytest.param([(85, 1), (115, 1)], 1, 2, id="two near misses"),
    pytest.param([(79, 1)], 1, 1, id="further off"),
    pytest.param([(None, 1)], 1, 1, id="an empty cell"),
    pytest.param([(100, 2)], 1, 1, id="a wrong count"),
])
def test_only_a_near_miss_is_run_again_once_and_reported(results, status, runs):
    Path("test_it.py").write_text(TEST.format(results=results))
    done = run(sys.executable, "-B", "-m", "pytest", "-c", SOURCE / "pytest.ini", "-p", "conftest",
               "--reruns-delay=0", f"--basetemp={os.getcwd()}/inner", "test_it.py", status=status,
               env={**os.environ, "PYTHONPATH": SOURCE / "tests/e2e"})
    assert len(Path("runs").read_text()) == runs

    reported = [line for line in done.stdout.splitlines() if line.startswith("Run again: ")]
    assert len(reported) == runs - 1
    assert all("test_figure" in line and f"{results[0][0]} is not 100" in line for line in reported)


def test_tolerances_reach_as_far_as_they_say():
    assert [10, 30] == [between(10, 30)] * 2
    assert -1 != between(10, 30) and 41 != between(10, 30)

    # 100 samples have a standard deviation of 10, and each end may cost one.
    assert [580, 1420] == [about(1000, 10)] * 2
    assert 150 != about(1000, 10) and 1850 != about(1000, 10)
