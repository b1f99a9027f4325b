"""Loops at a round pace do not fall in step with the samples."""
import pytest

from harness import CPUS, MS, PROGRAMS, Noisy, about_percent, record, report


@pytest.mark.parametrize("pace_ns, flags", [(MS, ()), (MS // 4, ()), (MS // 2, ("-F", 2000))])
def test_a_quarter_of_each_turn_is_a_quarter_of_the_samples(pace_ns, flags):
    record(PROGRAMS / "paced", pace_ns, 600, flags=flags)
    table = report()
    quarter = table.total("cpu_clock_samples", function="quarter")
    rest = table.total("cpu_clock_samples", function="rest")
    assert 100 * quarter / (quarter + rest) == about_percent(25, quarter + rest)


def test_timers_keep_the_time_after_the_last_tick():
    """Processes that share a CPU and read their own clocks miss most of their ticks."""
    script = 'for i in 1 2 3 4; do (for j in 1 2 3 4 5; do "$0" 200000 40; done) & done; wait'
    record("sh", "-c", script, PROGRAMS / "paced", events=(), flags=["-g"],
           under=("taskset", "-c", CPUS[0], PROGRAMS / "without_perf"))
    assert report(by="module").total("cpu_clock") == Noisy(800 * MS, rel=0.1)
