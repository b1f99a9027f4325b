"""A command replaces or removes only files that it can show it wrote."""
import os
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness import (SHARES, SOURCES, assert_says, compile_program, contents, lastprof, need,
                     record, run, sample_file)
from report_folder import UNLISTED, copy_unlisted, labels, with_gnuplot

REPORT_NAMES = ["index.html", "flamegraph.svg", "functions.csv", "lines.gp", "lines.svg",
                "cores.svg", "timeline.csv"]
UNUSED_NAMES = ["io.csv", "io.svg", "heap.gp", "counts.csv", "ranks.svg", "notes.txt"]
SERIES = "stat", "-e", "cpu-clock", "--interval", "20ms", "--format", "csv", "-o"


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacked") / "rec"
    record(SHARES, 100, to=folder, flags=["-g"])
    return folder


@pytest.fixture(autouse=True)
def rec(stacked, own_folder):
    need("gnuplot")
    shutil.copytree(stacked, "rec")


def put_mine(folder, names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    mine = {Path(folder, name): f"my {name}\n".encode() for name in names}
    for path, content in mine.items():
        path.write_bytes(content)
    return mine


def assert_intact(mine):
    assert {path: path.read_bytes() for path in mine} == mine


def edit(path, old, new):
    content = Path(path).read_bytes()
    assert old in content
    Path(path).write_bytes(content.replace(old, new))
    return {Path(path): Path(path).read_bytes()}


def stand_ins(folder):
    return sorted(path.name for path in Path(folder).glob("*-lastprof*"))


def test_plot_writes_around_the_users_files():
    mine = put_mine("paper", REPORT_NAMES + UNUSED_NAMES)
    for _ in range(2):
        said = lastprof("plot", "rec", "-o", "paper").stderr
        assert_says(said, *REPORT_NAMES, "index-lastprof.html")
        assert_intact(mine)
        assert stand_ins("paper") == sorted(name.replace(".", "-lastprof.")
                                            for name in REPORT_NAMES)
    assert "sixty" in labels("paper/functions.svg")
    assert "shares.c" in labels("paper/lines-lastprof.svg")

    for script in "lines-lastprof.gp", "cores.gp":
        run("gnuplot", script, cwd="paper")
    assert_intact(mine)


def test_own_files_are_replaced_and_stale_ones_removed(shares_recording):
    lastprof("plot", "rec", "-o", "out")
    assert Path("out/flamegraph.svg").exists()
    shutil.copytree("out", "copy")
    for folder in "out", "copy", "fresh":
        assert "untouched" not in lastprof("plot", shares_recording, "-o", folder).stderr
    assert contents("out") == contents("copy") == contents("fresh")


def test_edited_files_become_the_users():
    lastprof("plot", "rec")
    before = Path("rec/report/lines.gp").stat()
    mine = edit("rec/report/lines.gp", b"top = 15", b"top = 12")
    os.utime("rec/report/lines.gp", ns=(before.st_atime_ns, before.st_mtime_ns))
    mine |= edit("rec/report/functions.csv", b"sixty", b"Sixty")

    assert_says(lastprof("plot", "rec").stderr, "lines.gp", "functions.csv")
    assert "sixty" in labels("rec/report/functions.svg")
    record("true", flags=["--force"])
    assert_intact(mine)
    assert set(Path("rec/report").iterdir()) == set(mine)


def test_nothing_is_written_through_a_link():
    mine = put_mine("mine", ["index.html", "lines.svg", "functions.csv"])
    lastprof("plot", "rec", "-o", "out")
    shutil.copy("out/cores.csv", "mine")
    links = ["index.html", "lines.svg", "cores.csv", "nowhere.svg"]
    for name in "index.html", "lines.svg", "cores.csv", "cores.svg", "functions.csv", "cores.gp":
        os.unlink(f"out/{name}")
    for name in links:
        os.symlink(f"../mine/{name}", "out/" + name.replace("nowhere", "cores"))
    os.link("mine/functions.csv", "out/functions.csv")
    os.mkfifo("out/cores.gp")

    lastprof("plot", "rec", "-o", "out")
    assert_intact(mine)
    assert not Path("mine/nowhere.svg").exists()
    assert sum(path.is_symlink() for path in Path("out").iterdir()) == len(links)
    assert len(stand_ins("out")) == 6


def test_list_names_only_files_of_its_own_folder():
    lastprof("plot", "rec", "-o", "out")
    shutil.copy("out/lines.csv", "lines.csv")
    edit("out/.report.lastprof", b" lines.csv", b" ..%2Flines.csv")
    lastprof("plot", "rec", "-o", "out")
    assert Path("lines.csv").exists()


def test_file_in_place_of_the_list_stays():
    mine = put_mine("out", [".report.lastprof"])
    assert_says(lastprof("plot", "rec", "-o", "out", status=1).stderr, ".report.lastprof")
    assert_intact(mine)
    assert os.listdir("out") == [".report.lastprof"]


def test_run_in_a_project_that_has_a_report_folder():
    mine = put_mine("project/report", REPORT_NAMES + UNUSED_NAMES)
    mode = Path("project/report").stat().st_mode
    for flags in [], ["--force"]:
        done = record("sh", "-c", f"{SHARES} 50; exit 7", verb="run", to=".", flags=flags, status=7,
                      cwd="project")
        assert_says(done.stderr, "index.html", "index-lastprof.html")
        assert_intact(mine)
    assert "sixty" in Path("project/report/index-lastprof.html").read_text()
    assert Path("project/report").stat().st_mode == mode


@pytest.mark.parametrize("kind", ["file", "link"])
def test_run_finds_another_place_if_report_is_no_folder(kind):
    mine = put_mine("project", ["report"] if kind == "file" else []) | put_mine("www", ["a"])
    if kind == "link":
        os.symlink("../www", "project/report")
    done = record("sh", "-c", "exit 7", verb="run", to="project", status=7)
    assert_says(done.stderr, "Report: project/report-lastprof/")
    assert Path("project/report-lastprof/index.html").exists()

    record("true", to="project", flags=["--force"])
    assert not Path("project/report-lastprof").exists()
    assert_intact(mine)
    assert os.listdir("www") == ["a"]


def test_report_returns_to_its_place_and_leaves_no_older_one():
    put_mine("rec", ["report"])
    lastprof("plot", "rec")
    assert Path("rec/report-lastprof/index.html").exists()
    os.unlink("rec/report")
    lastprof("plot", "rec")
    assert Path("rec/report/index.html").exists() and not Path("rec/report-lastprof").exists()


def test_merge_with_force_keeps_the_users_files():
    shutil.copytree("rec", "old")
    lastprof("plot", "old")
    mine = put_mine("old/report", ["io.csv", "index.html"])
    lastprof("merge", "rec", "-o", "old", "--force")
    assert_intact(mine)
    assert set(Path("old/report").iterdir()) == set(mine)


@pytest.mark.parametrize("flags, names", [
    ([], ["diff.csv", "diff.gp", "diff.svg", "flamegraph.svg"]),
    (["--scaling", "--workers", "1,2"], ["scaling.csv", "scaling.gp", "scaling.svg"])])
def test_diff_writes_around_the_users_files(flags, names):
    mine = put_mine("paper", names)
    for _ in range(2):
        assert_says(lastprof("diff", "rec", "rec", *flags, "-o", "paper").stderr, *names)
    assert_intact(mine)
    assert stand_ins("paper") == [name.replace(".", "-lastprof.") for name in names]


def test_diff_and_plot_share_a_folder():
    lastprof("plot", "rec", "-o", "out")
    report = {path: path.read_bytes() for path in Path("out").iterdir()}
    lastprof("diff", "rec", "rec", "-o", "out")
    assert_intact(report)
    lastprof("plot", "rec", "-o", "out")
    assert Path("out/diff.svg").exists()


@pytest.mark.parametrize("stem", ["energy", "-a b%20"])
def test_time_series_keeps_the_users_picture(stem):
    mine = put_mine(".", [f"{stem}.svg"])
    for _ in range(2):
        done = lastprof(*SERIES, f"./{stem}.csv", "--", SHARES, 60)
        assert_says(done.stderr, f"{stem}.svg")
    assert_intact(mine)
    assert stand_ins(".") == [f"{stem}-lastprof.svg"]
    assert "busy CPUs" in labels(f"{stem}-lastprof.svg")


def test_killed_command_leaves_the_old_report_and_its_draft_goes_next_time():
    lastprof("plot", "rec", "-o", "out")
    before = contents("out")
    lastprof("plot", "rec", "-o", "out", "--interval", "5ms", env=with_gnuplot("kill -9 $PPID"),
             status=-signal.SIGKILL)
    assert contents("out").items() > before.items()
    lastprof("plot", "rec", "-o", "out")
    assert contents("out") == before


def test_file_that_appears_meanwhile_stays():
    done = lastprof("plot", "rec", "-o", "out", status=1,
                    env=with_gnuplot("echo mine >../lines.csv"))
    assert_says(done.stderr, "lines.csv")
    assert Path("out/lines.csv").read_text() == "mine\n"


@pytest.mark.parametrize("kind, command", [
    ("report", ("plot", "rec", "-o", "out")), ("diff", ("diff", "rec", "rec", "-o", "out")),
    ("series", (*SERIES, "out/energy.csv", "--", SHARES, 60))])
def test_reports_without_a_list_are_replaced(kind, command):
    copy_unlisted(kind, "out")
    assert "untouched" not in lastprof(*command).stderr
    assert not contents("out").items() & contents(UNLISTED / kind).items()


def test_force_removes_a_report_without_a_list():
    copy_unlisted("report", "rec/report")
    record("true", flags=["--force"])
    assert not Path("rec/report").exists()


def test_users_work_in_a_report_without_a_list_stays():
    copy_unlisted("report", "rec/report")
    mine = put_mine("rec/report", UNUSED_NAMES[:2] + ["lines.csv", "lines.svg"])
    mine |= edit("rec/report/functions.gp", b"top = 15", b"top = 5")
    mine |= edit("rec/report/index.html", b"</main>", b"</main><p>My remarks</p>")
    mine |= edit("rec/report/heap.csv", b"\n", b"\r\n")
    mine |= edit("rec/report/heap.svg", b"Produced by GNUPLOT", b"Inkscape")
    mine |= edit("rec/report/functions.csv", b"main", b"solver")
    os.utime("rec/report/functions.csv", (time.time() + 300,) * 2)
    mine |= {Path("rec/report/functions.svg"): (UNLISTED / "report/functions.svg").read_bytes()}

    record("true", flags=["--force"])
    assert_intact(mine)
    assert set(Path("rec/report").iterdir()) == set(mine)


def test_tables_and_exports_that_the_user_saved_are_no_report():
    Path("paper").mkdir()
    Path("paper/functions.csv").write_text(lastprof("report", "rec", "--format", "csv").stdout)
    lastprof("export", "rec", "--format", "flamegraph", "-o", "paper/flamegraph.svg")
    mine = {path: path.read_bytes() for path in Path("paper").iterdir()}
    lastprof("plot", "rec", "-o", "paper")
    assert_intact(mine)


def export(to, recording="rec", **options):
    return lastprof("export", recording, "--format", "callgrind", "--force", "-o", to, **options)


def test_export_replaces_the_file_that_is_named():
    wanted = lastprof("export", "rec", "--format", "callgrind").stdout
    put_mine("out", ["plain", "target"])
    os.symlink("target", "out/link")
    os.symlink("new", "out/dangling")
    for name in "plain", "link", "dangling":
        export(f"out/{name}")
    assert {Path("out", name).read_text() for name in ("plain", "target", "new")} == {wanted}
    assert len(os.listdir("out")) == 5 and Path("out/link").is_symlink()

    assert export("/dev/stdout").stdout == wanted
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        export("/dev/stdout", stdout=log)
    assert Path("log").read_text() == "earlier\n" + wanted


def test_export_to_a_writable_file_in_a_closed_folder():
    wanted = lastprof("export", "rec", "--format", "callgrind").stdout
    put_mine("out", [])
    Path("out/file").write_text("longer than the export " * 9999)
    Path("out").chmod(0o555)
    export("out/file", under=() if os.geteuid() else ("setpriv", "--bounding-set=-dac_override"))
    Path("out").chmod(0o755)
    assert Path("out/file").read_text() == wanted


def test_export_never_replaces_its_input():
    source = Path(shutil.copy(SOURCES / "shares.c", ".")).resolve()
    program = compile_program("gcc", source, "-g")
    record(program, 50, to="own")
    os.symlink(sample_file("own"), "link")
    kept = next(path for path in Path("own").glob("*/files/*") if path.is_file())
    before = contents(".")
    for path in sample_file("own"), "link", kept, program, source:
        assert_says(export(path, "own", status=1).stderr, "choose another file")
    assert contents(".") == before


def test_failed_write_destroys_nothing():
    def allow_small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))

    lastprof("plot", "rec", "-o", "out")
    put_mine("out", ["export"])
    before = contents("out")
    export("out/export", status=1, preexec_fn=allow_small_files)
    lastprof("plot", "rec", "-o", "out", status=1, preexec_fn=allow_small_files)
    assert contents("out") == before
