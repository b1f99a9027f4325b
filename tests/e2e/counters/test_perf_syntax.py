"""Command lines as users of perf type them."""
from harness import assert_says, lastprof, parse_csv


def test_stat_takes_groups_terms_and_options_of_perf():
    lastprof("stat", "-r", "2", "-x,", "-o", "counts.csv", "--event",
             "{faults/name=all/,minor-faults}:u,alignment-faults", "--", "true")
    with open("counts.csv") as counts:
        (row,) = parse_csv(counts.read())
    assert float(row["all"]) >= float(row["MINOR_FAULTS"]) > 0
    assert float(row["all_low"]) <= float(row["all_high"])


def test_record_and_report_take_options_of_perf():
    lastprof("record", "--call-graph", "dwarf,8192", "--count", "1", "-e", "page-faults",
             "-o", "rec", "--", "true")
    text = lastprof("report", "-i", "rec", "--stdio", "--sort", "comm,dso", "-t,").stdout
    rows = parse_csv(text)
    assert "true" in {row["command"] for row in rows}
    assert {"module", "percent_inclusive"} <= set(rows[0])


def test_a_command_of_perf_names_ours():
    assert_says(lastprof("list", status=2).stderr, "lastprof events")
