"""What a rank decides by itself. The launcher's variables are set by hand, so no MPI is needed."""
import os
import shlex
from pathlib import Path

import pytest

from fake_ranks import launcher, recorded_ranks
from harness import (CPUS, FAULTS, LASTPROF, PROGRAMS, SHARES, TIMER, assert_says, contents,
                     lastprof, parse_csv, report, run)


def ranks(size, *arguments, step=0, interactive=False, **options):
    shell = {"SLURM_PTY_PORT": "4000"} if interactive else {}
    return lastprof(*arguments, under=launcher(size), start_new_session=True,
                    env=dict(os.environ, STEP=str(step), **shell), **options)


def one_rank(variables, *arguments, **options):
    return lastprof(*arguments, under=("env", *variables.split()), **options)


def test_ranks_agree_on_a_folder_and_one_reports():
    done = ranks(4, "run", *TIMER, "--", SHARES, 50)
    assert done.stderr.count("Report:") == 1
    assert os.listdir() == ["lastprof-shares-77.0"]
    assert recorded_ranks("lastprof-shares-77.0") == [0, 1, 2, 3]
    kept = [path.read_bytes() for path in Path().glob("*/*.lpjob/files/*") if path.is_file()]
    assert kept.count(SHARES.read_bytes()) == 1


def test_unchosen_ranks_run_without_a_recorder():
    done = ranks(4, "run", *TIMER, "-o", "rec", "--ranks", "1, 3-9", "--", "sh", "-c",
                 f'{SHARES} 50; echo $SLURM_PROCID $(cat /proc/$PPID/comm)')
    assert sorted(done.stdout.splitlines()) == ["0 sh", "1 lastprof", "2 sh", "3 lastprof"]
    assert done.stderr.count("Report:") == 1 and recorded_ranks("rec") == [1, 3]


def test_other_step_from_a_terminal_is_refused_on_every_rank_unless_forced():
    ranks(2, "record", *TIMER, "-o", "rec", "--", SHARES, 50)
    before = contents("rec")
    done = ranks(3, "record", "-o", "rec", "--", "echo", "ran", step=1, interactive=True,
                 status=125)
    assert done.stdout == "" and done.stderr.count("--force") == 3 and contents("rec") == before
    ranks(3, "record", *TIMER, "-o", "rec", "--force", "--", SHARES, 50, step=1)
    assert recorded_ranks("rec") == [0, 1, 2]


def test_second_run_within_a_step_never_overwrites_the_first():
    ranks(2, "record", *TIMER, "-o", "rec", "--", SHARES, 50)
    before = contents("rec")
    done = ranks(2, "record", *TIMER, "-o", "rec", "--", "sh", "-c", f"{SHARES} 20; echo ran")
    assert done.stdout == "ran\nran\n" and contents("rec") == before
    assert_says(done.stderr, "goes to rec-77.0-2")
    assert recorded_ranks("rec-77.0-2") == [0, 1]


def test_force_within_a_step_leaves_nothing_of_the_earlier_run():
    for _ in range(2):
        ranks(3, "run", *TIMER, "-o", "rec", "--force", "--", SHARES, 20)
    late = "sh", "-c", '[ $SLURM_PROCID = 0 ] || sleep 0.3; exec "$@"', "sh"
    run(*launcher(3), *late, LASTPROF, "record", *TIMER, "-o", "rec", "--force", "--", SHARES, 20)
    assert os.listdir() == ["rec"] and os.listdir("rec") == ["77.0-3.lpjob"]
    assert recorded_ranks("rec") == [0, 1, 2] and not list(Path().rglob("*-shares.c"))


def test_each_count_within_a_step_gets_its_table():
    script = 'for i in 1 2 3; do "$0" stat -e page-faults --by rank --format csv -o $i.csv -- ' \
             'sh -c "touch at$i.$SLURM_PROCID; until [ -e at$i.0 -a -e at$i.1 ]; do :; done"; done'
    run(*launcher(2), "sh", "-c", script, LASTPROF)
    assert [len(parse_csv(Path(f"{i}.csv").read_text())) for i in (1, 2, 3)] == [2, 2, 2]
    assert not list(Path().glob("*lastprof*"))


def test_ranks_of_different_programs_share_the_default_folder():
    for rank in range(4):
        os.symlink(SHARES, f"program{rank}")
    done = run(*launcher(4), "sh", "-c", 'exec "$@" ./program$SLURM_PROCID 20', "sh", LASTPROF,
               "run", *TIMER, "--")
    (folder,) = Path().glob("*lastprof*")
    assert recorded_ranks(folder) == [0, 1, 2, 3] and done.stderr.count("Report:") == 1


def test_runs_of_a_single_task_get_a_folder_each():
    for _ in range(2):
        ranks(1, "record", *TIMER, "--", SHARES, 20)
    assert [recorded_ranks(folder) for folder in os.listdir()] == [[0], [0]]


def test_launches_without_names_get_a_folder_each():
    for _ in range(2):
        for rank in 1, 0:
            one_rank(f"PMI_RANK={rank} PMI_SIZE=2", "record", *TIMER, "--", SHARES, 20)
    assert [recorded_ranks(folder) for folder in os.listdir()] == [[0, 1], [0, 1]]


def test_open_mpi_5_on_two_nodes_may_repeat_its_name_and_hide_its_batch_job():
    job = "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=1 PMIX_NAMESPACE=prterun-box-1@1"
    for _ in range(2):
        for own in "OMPI_COMM_WORLD_RANK=1", "OMPI_COMM_WORLD_RANK=0 PBS_JOBID=7.head":
            one_rank(f"{job} {own}", "record", *TIMER, "-o", "rec", "--", SHARES, 20)
    assert [recorded_ranks(folder) for folder in os.listdir()] == [[0, 1], [0, 1]]


def test_launcher_that_tells_no_rank_runs_every_process():
    twice = shlex.join(["sh", "-c", '"$@" && "$@"', "sh"])
    assert lastprof("record", "--launcher", twice, "--", "echo", "ran").stdout == "ran\nran\n"


def test_launch_without_a_name_is_refused_an_occupied_folder():
    variables = "PMI_RANK=1 PMI_SIZE=2"
    one_rank(variables, "record", "-o", "rec", "--", "true")
    assert_says(one_rank(variables, "record", "-o", "rec", "--", "true", status=125).stderr,
                "--force")


@pytest.mark.parametrize("variables", [
    "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=385 PMIX_NAMESPACE=5",
    "PALS_RANKID=0 PALS_APID=5",
])
def test_large_or_unsized_job_gets_the_command_for_later(variables):
    done = one_rank(variables, "run", "-o", "my rec", "--", "true")
    assert_says(done.stderr, "lastprof plot 'my rec'")
    assert not Path("my rec/report").exists()


BLOCK_RANK_1 = ("sh", "-c", f'[ $SLURM_PROCID != 1 ] || set -- {PROGRAMS}/without_perf "$@"; '
                            'exec "$@"', "sh")


def test_rank_that_cannot_record_still_runs():
    done = run(*launcher(3), *BLOCK_RANK_1, LASTPROF, "run", *TIMER, "-o", "rec", "--", "sh", "-c",
               f"sleep 0.3; {SHARES} 50; echo ran; exit 4", status=4)
    assert done.stdout == "ran\n" * 3
    assert_says(done.stderr, "rank 1", "unrecorded", "seccomp", "Report:")
    assert recorded_ranks("rec") == [0, 2]
    assert_says(report(by="rank").notes, "seccomp")


def test_required_counters_stop_such_a_rank():
    done = run(*launcher(2), *BLOCK_RANK_1, LASTPROF, "record", *TIMER, "--require-counters", "--",
               "sh", "-c", "echo $SLURM_PROCID", status=125)
    assert done.stdout == "0\n"


def test_unwritable_folder_leaves_the_program_all_it_had():
    show = "sh", "-c", "env | grep -v ^_= | sort; ls /proc/$$/fd; exec grep Blk /proc/$$/status"
    done = ranks(1, "record", "-o", "/proc/absent/rec", "--", *show)
    assert_says(done.stderr, "unrecorded", "/proc/absent")
    assert done.stdout == run(*launcher(1), *show, env=dict(os.environ, STEP="0")).stdout


@pytest.mark.parametrize("arguments, word", [
    (["record", "-e", "cylces"], "cycles"),
    (["record", "--ranks", "5"], "none"),
    (["record", "--ranks", "1-0"], "0,16-31"),
    (["record", "--launcher", "srun"], "--launcher"),
    (["stat", "--repeat", "2"], "--launcher"),
    (["stat", "--no-multiplex"], "--launcher"),
])
def test_wrong_usage_ends_every_rank(arguments, word):
    done = ranks(2, *arguments, "--", "touch", "started", status=125)
    assert [word in line for line in done.stderr.splitlines()] == [True, True]
    assert not os.listdir()


@pytest.mark.parametrize("arguments, word", [
    (["--", "srun", "-n", "2", "app"], '--launcher "srun'),
    (["--pin", "Compact", "--", "/usr/bin/mpirun.mpich", "app"], "--launcher"),
    (["--ranks", "0", "--", "true"], "--launcher"),
    (["--launcher", "srun 'open", "--", "true"], "quot"),
])
def test_ways_to_start_that_would_mislead_are_refused(arguments, word):
    assert_says(lastprof("run", *arguments, status=125).stderr, word)
    assert not os.listdir()


def test_local_ranks_are_pinned_apart():
    cores = {row["core"] for row in parse_csv(lastprof("topology", "--format", "csv").stdout)
             if int(row["cpu"]) in CPUS}
    done = ranks(min(len(cores), 2), "record", "--pin", "compact", "--ranks", "0", "--", "grep",
                 "Cpus_allowed_list", "/proc/self/status")
    assert len(set(done.stdout.splitlines())) == min(len(cores), 2)


def test_launcher_option_survives_another_folder_and_odd_words():
    os.mkdir("100%j")
    words = shlex.join(["env", "--chdir", "/", *launcher(2)])
    done = lastprof("run", *TIMER, "--launcher", words, "-o", "my rec", "sh", "-c",
                    f'{SHARES} 50; echo "$0"', "--a b", cwd="100%j")
    assert done.stdout == "--a b\n" * 2 and done.stderr.count("Report:") == 1
    assert recorded_ranks("100%j/my rec") == [0, 1]


def test_missing_launcher_leaves_nothing():
    lastprof("run", "--launcher", "absent -n 2", "--", "true", status=127)
    assert not os.listdir()


@pytest.mark.parametrize("form", ["inside", "outside", "launcher"])
def test_stat_gives_one_table_and_leaves_no_folder(form):
    stat = "stat", "-e", "page-faults", "--by", "rank", "--format", "csv", "-o", "counts.csv"
    work = "sh", "-c", f"{FAULTS} $((10000 * (SLURM_PROCID + 1)))"
    if form == "inside":
        ranks(2, *stat, "--", *work)
    elif form == "outside":
        lastprof(*stat, "--", *launcher(2), *work)
    else:
        lastprof(*stat, "--repeat", 2, "--launcher", shlex.join(launcher(2)), "--", *work)
    rows = [row for row in parse_csv(Path("counts.csv").read_text()) if row["rank"]]
    assert [int(row["page_faults"]) for row in rows] == [pytest.approx(count, rel=0.02)
                                                         for count in (40_000, 80_000)]
    assert os.listdir() == ["counts.csv"]


def test_place_that_one_rank_lacks_leaves_it_running():
    done = ranks(2, "record", *TIMER, "-o", "rec", "--pin", "core:99999", "--", SHARES, 30)
    assert done.stderr.count("keeps its binding") == 2 and recorded_ranks("rec") == [0, 1]
    ranks(2, "record", "--pin", "nowhere", "--", "true", status=125)


def test_copy_of_a_ranks_file_is_not_counted_twice():
    ranks(2, "record", *TIMER, "-o", "rec", "--", SHARES, 30)
    before = report(by="rank").rows
    (path,) = Path("rec").glob("*/1.lprec")
    path.with_name("1 (copy).lprec").write_bytes(path.read_bytes())
    table = report(by="rank")
    assert table.rows == before
    assert_says(table.notes, "copy")


def test_ranks_in_different_folders_are_told_so():
    done = run(*launcher(2), "sh", "-c", 'exec "$0" run -o "rec$SLURM_PROCID" -- true', LASTPROF)
    assert_says(done.stderr, "rank 1 has no file in rec0")
