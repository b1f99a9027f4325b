"""`export`: each format, as its real reader sees it, has the figures of `report`."""
import collections
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import PROGRAMS, assert_says, compile_program, lastprof, need, record, report, run

PATHS = PROGRAMS / "paths"
SVG = "{http://www.w3.org/2000/svg}"
NAMES = {"leaf": "</script>]]>&amp;<b>", "direct": "a\"b'c`d`${e}", "recurse": "back\\N\\"}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paths") / "rec"
    record(PATHS, 200, to=folder, flags=["-g"], events=("-e", "cpu-clock,page-faults@1"))
    return folder


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """At a fixed frequency the kernel changes the period from sample to sample."""
    need("perf")
    folder = tmp_path_factory.mktemp("imported")
    run("perf", "record", "-Ng", "-e", "page-faults:u", "-F", 1000, "-o", folder / "data", "--",
        "sh", "-c", "for i in 1 2 3 4 5 6 7 8; do ls -lR /usr/include/linux; done")
    lastprof("import", folder / "data", "-o", folder / "rec")
    assert len({row["page_faults"] / row["page_faults_samples"]
                for row in report(folder / "rec").rows if row["page_faults_samples"]}) > 1
    return folder / "rec"


@pytest.fixture(params=["paths cpu_clock", "paths page_faults", "imported page_faults"])
def case(request):
    name, event = request.param.split()
    return request.getfixturevalue(name), event


def export(form, recording, event=None):
    lastprof("export", recording, "--format", form, "-o", form, *(["--event", event] * bool(event)))
    return Path(form)


def add_up(pairs):
    sums = collections.Counter()
    for name, value in pairs:
        sums[name] += value or 0
    return +sums


def reported(recording, column):
    return add_up((row["function"], row[column]) for row in report(recording).rows)


def assert_inclusive(found, recording, event):
    """`report` tells apart the functions of one name in several modules; not all readers do."""
    rows = report(recording).rows
    uses = collections.Counter(row["function"] for row in rows)
    expected = +collections.Counter({row["function"]: row[f"{event}_inclusive"] for row in rows
                                     if uses[row["function"]] == 1})
    assert expected and {name: found[name] for name in expected} == expected


def frames_of(path):
    """Each frame's name, weight, width in percent and colour."""
    return [(frame[0].text.split("\n")[0], int(frame.get("data-span").split()[1]),
             float(frame.get("width")[:-1]), frame[1].get("fill"))
            for frame in ElementTree.parse(path).findall(f".//{SVG}svg[@data-span]")]


def calls_in(path):
    """The own microseconds of each function in a trace."""
    own, stacks, last = collections.Counter(), collections.defaultdict(list), {}
    for event in json.loads(path.read_text())["traceEvents"]:
        if event["ph"] == "M":
            continue
        thread = event["pid"], event["tid"]
        assert event["ts"] >= last.get(thread, 0)
        if stacks[thread]:
            own[stacks[thread][-1]] += event["ts"] - last[thread]
        last[thread] = event["ts"]
        if event["ph"] == "B":
            stacks[thread].append(event["name"])
        else:
            assert stacks[thread].pop() == event["name"]
    assert not any(stacks.values())
    return own


def test_folded(case):
    lines = [line.rsplit(" ", 1) for line in export("folded", *case).read_text().splitlines()]
    assert add_up((stack.split(";")[-1], int(value)) for stack, value in lines) == reported(*case)
    assert_inclusive(add_up((name, int(value)) for stack, value in lines
                            for name in set(stack.split(";"))), *case)


def test_pprof(case):
    need("go")
    home = {name: os.getcwd() for name in ("HOME", "GOCACHE", "GOPATH", "PPROF_TMPDIR")}
    top = run("go", "tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", export("pprof", *case),
              env={**os.environ, **home, "GOPROXY": "off", "GOTOOLCHAIN": "local"}).stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", top, re.M)
    assert add_up((name, int(own)) for own, _, name in rows) == reported(*case)
    assert_inclusive(add_up((name, int(whole)) for _, whole, name in rows), *case)


def test_callgrind(case):
    need("callgrind_annotate")
    path = export("callgrind", *case)

    def read(inclusive):
        done = run("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no",
                   f"--show={case[1]}", f"--inclusive={inclusive}", path)
        assert not done.stderr
        rows = re.findall(r"^ *([\d,]+) +[^:\n]+:(.*) \[.*\]$", done.stdout, re.M)
        return add_up((name, int(value.replace(",", ""))) for value, name in rows)
    assert read("no") == reported(*case)
    assert_inclusive(read("yes"), *case)


def test_callgraph(case):
    need("dot")
    graph = json.loads(run("dot", "-Tdot_json", export("callgraph", *case)).stdout)
    own = add_up((node["tooltip"], int(node["self"])) for node in graph["objects"])
    expected = reported(*case)
    assert sum(own.values()) + int(graph["omitted"]) == sum(expected.values())
    assert not own - expected and expected.most_common(1)[0][0] in own


def test_callgraph_counts_recursion_once(paths):
    need("dot")
    graph = json.loads(run("dot", "-Tdot_json", export("callgraph", paths)).stdout)
    (node,) = (node for node in graph["objects"] if node["tooltip"] == "recurse")
    assert int(node["inclusive"]) == reported(paths, "cpu_clock_inclusive")["recurse"]
    assert any(edge["head"] == edge["tail"] == node["_gvid"] for edge in graph["edges"])


def test_trace(paths):
    expected = {name: ns / 1000 for name, ns in reported(paths, "cpu_clock").items()}
    own = {name: us for name, us in calls_in(export("trace", paths)).items() if us > 1}
    assert own == pytest.approx(expected, rel=1e-5)


def test_flame_widths_are_weights(case):
    frames = frames_of(export("flamegraph", *case))
    total = sum(reported(*case).values())
    assert frames[0][:3] == ("all", total, 100)
    assert all(width == pytest.approx(100 * weight / total, abs=1e-4)
               for _, weight, width, _ in frames)
    inclusive = reported(case[0], f"{case[1]}_inclusive")
    uses = collections.Counter(frame[0] for frame in frames)
    single = {name: weight for name, weight, *_ in frames[1:]
              if uses[name] == 1 and name != "[truncated]"}
    assert single and single == {name: inclusive[name] for name in single}


def test_report_folder_has_a_flame_graph_if_there_are_stacks(paths, shares_recording):
    need("rsvg-convert")
    lastprof("plot", paths, "-o", "out")
    assert Path("out/flamegraph.svg").read_text() == export("flamegraph", paths).read_text()
    assert not run("rsvg-convert", "out/flamegraph.svg", "-o", "flame.png").stderr
    lastprof("plot", shares_recording, "-o", "out")
    assert not Path("out/flamegraph.svg").exists()


def test_flame_graph_zooms_and_searches_in_a_browser(paths, browser):
    path = export("flamegraph", paths).rename("flame.svg")
    names, _, widths, _ = zip(*frames_of(path))
    browser.get(path.resolve().as_uri())
    frames = browser.find_elements("css selector", ".frames > svg")
    direct, recurse = names.index("direct"), names.index("recurse")

    def width(index):
        return float(frames[index].get_dom_attribute("width")[:-1])

    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()
    frames[direct].find_element("css selector", "rect").click()
    assert (width(direct), width(recurse)) == (100, 0)
    browser.find_element("css selector", "button").click()
    assert width(direct) == pytest.approx(widths[direct], abs=1e-4)
    frames[direct].find_element("css selector", "rect").click()
    press(Keys.UP, Keys.ENTER, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert (width(direct), width(recurse)) == (0, 100)
    press(Keys.ESCAPE, "/", "RECURSE")
    found = browser.find_element("css selector", "output").get_property("textContent")
    assert float(found.split("%")[0]) == pytest.approx(widths[recurse], abs=0.06)
    assert browser.get_log("browser") == []


def test_names_stay_text():
    need("dot", "objcopy")
    program = compile_program("gcc", "paths.c", "-pthread")
    run("objcopy", *(f"--redefine-sym={old}={new}" for old, new in NAMES.items()), program)
    record(program, 100, "</text>", flags=["-g"])
    names = set(NAMES.values())
    assert names <= {frame[0] for frame in frames_of(export("flamegraph", "rec"))}
    drawn = ElementTree.fromstring(run("dot", "-Tsvg", export("callgraph", "rec")).stdout)
    assert names <= {text.text for text in drawn.iter(f"{SVG}text")}
    assert names <= set(calls_in(export("trace", "rec")))


@pytest.mark.parametrize("form", ["folded", "flamegraph", "callgraph"])
def test_without_stacks_it_says_to_add_g_and_keeps_the_file(shares_recording, form):
    Path("old").write_text("kept")
    done = lastprof("export", shares_recording, "--format", form, "-o", "old", status=1)
    assert_says(done.stderr, "-g")
    assert Path("old").read_text() == "kept"


def test_refusals_name_the_cause(paths, imported):
    for arguments, word in [((paths, "--format", "flame"), "flamegraph"),
                            ((paths, "--format", "folded", "--event", "cycles"), "page_faults"),
                            ((paths, "--format", "folded", "-o", "no/file"), "no/file"),
                            ((imported, "--format", "trace"), "CPU time")]:
        done = lastprof("export", *arguments, status=None)
        assert done.returncode in (1, 2) and not done.stdout
        assert_says(done.stderr, word)
