"""Threads and child processes are followed, and told apart."""
import shlex
import socket

from harness import CPUS, MS, PROGRAMS, SHARES, about, record, report


def test_fork_system_and_dlopen():
    record(PROGRAMS / "children", 150, shlex.join([str(SHARES), "250"]),
           PROGRAMS / "libplugin_one.so", "in_plugin_one",
           PROGRAMS / "libplugin_two.so", "in_plugin_two")
    table = report(by="process,function")
    rows = {}
    for function, module in [("in_forked_child", "children"), ("sixty", "shares"),
                             ("in_plugin_one", "libplugin_one.so"),
                             ("in_plugin_two", "libplugin_two.so")]:
        rows[function] = table.row(function=function, module=str(PROGRAMS / module))
        assert rows[function]["cpu_clock"] == about(150 * MS, MS)
    assert rows["in_plugin_one"]["process"] == rows["in_plugin_two"]["process"]
    assert len({row["process"] for row in rows.values()}) == 3
    assert rows["sixty"]["command"] == "shares"
    assert rows["in_forked_child"]["command"] == "children"


def test_shell_script_with_parallel_children_and_exec(tmp_path):
    script = tmp_path / "job.sh"
    script.write_text('#!/bin/sh\n"$1" 200 & echo $!; "$1" 400 & echo $!; wait\n'
                      'echo $$; exec "$1" 100\n')
    script.chmod(0o755)
    pids = record(script, SHARES).stdout.split()
    table = report(by="process,function")
    for pid, ms in zip(pids, (120, 240, 60), strict=True):
        row = table.row(process=int(pid), function="sixty")
        assert row["cpu_clock"] == about(ms * MS, MS)
        assert (row["command"], row["host"]) == ("shares", socket.gethostname())


def test_threads_are_numbered_in_order_of_creation():
    output = record(PROGRAMS / "threads", 100, CPUS[0], CPUS[-1]).stdout
    tids = {words[0]: int(words[1]) for words in map(str.split, output.splitlines())}
    table = report(by="thread,function")
    for index, function in enumerate(["main", "first_worker", "second_worker"]):
        row = table.row(function=function)
        assert (row["thread"], row["tid"], row["process"]) == (index, tids[function], tids["main"])
        assert row["cpu_clock"] == about((index + 1) * 100 * MS, MS)


def test_many_short_processes_keep_their_names():
    record("sh", "-c", 'for i in $(seq 30); do "$0" 20; done', SHARES, flags=("-F", 4000))
    rows = report(by="process,function").where(function="sixty")
    assert len(rows) == 30
    assert sum(row["cpu_clock"] for row in rows) == about(30 * 12 * MS, MS)
