"""Fixtures, and the rules for skipping."""
import os
import shutil
import signal

import pytest

pytest.register_assert_rewrite("call_trees", "harness", "page", "probed")

import pmu_machine  # noqa: E402
from harness import PATIENCE_S, SHARES, need, record  # noqa: E402

SKIPPED = 77
outcomes = set()


def pytest_configure():
    # ASan would lower the core limit, which the program inherits, and fail with an everyday status.
    os.environ["ASAN_OPTIONS"] = "disable_coredump=0:exitcode=99"
    os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1:exitcode=99"
    os.environ["G_DEBUG"] = "fatal-warnings"
    os.environ["LC_ALL"] = "C.UTF-8"
    # The tests neither see nor replace the ceilings that the user has kept.
    os.environ["LASTPROF_CEILINGS"] = os.devnull
    # The tests are not ranks of the job that they may have been started in.
    for name in list(os.environ):
        if name.startswith(("SLURM_", "PMI_", "PMIX_", "OMPI_", "PBS_", "LSB_", "FLUX_",
                            "ENVIRONMENT", "DEBUGINFOD_")):
            del os.environ[name]
    # A shell ignores these in its background jobs, and programs would inherit that.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def job_of(item):
    mark = item.get_closest_marker("on_pmu")
    return pmu_machine.Job(*mark.args, **mark.kwargs) if mark else None


def pytest_runtest_setup(item):
    job = job_of(item)
    if job and pmu_machine.obstacle(job):
        item.lacks_pmu = True
        pytest.skip(pmu_machine.obstacle(job))
    if not job and pmu_machine.can_count() not in ("hardware", "software"):
        pytest.skip(f"this user cannot profile here ({pmu_machine.can_count()})")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    result = (yield).get_result()
    if result.skipped and os.environ.get("CI") and not hasattr(item, "lacks_pmu"):
        result.outcome = "failed"
        result.longrepr = item.repr_failure(call.excinfo)
        result.longrepr.addsection("skipped", "In CI a test may skip only for lack of a PMU.")
    if result.when == "call" or not result.passed:
        outcomes.add(result.outcome)


def pytest_terminal_summary(terminalreporter):
    for result in terminalreporter.stats.get("rerun", []):
        cause = result.longrepr.reprcrash.message.removeprefix("harness.NearMiss: ")
        terminalreporter.write_line(f"Run again: {result.nodeid}: {cause}")


def pytest_sessionfinish(session):
    if outcomes == {"skipped"} and session.exitstatus == 0:
        session.exitstatus = SKIPPED


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def watchdog():
    """Fails a test that waits for ever on a pipe."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
    signal.alarm(2 * PATIENCE_S)
    yield
    signal.alarm(0)


@pytest.fixture(scope="session")
def shares_recording(tmp_path_factory):
    """Half a second of `shares`, for tests that only read it."""
    folder = tmp_path_factory.mktemp("shares") / "rec"
    record(SHARES, 500, to=folder)
    return folder


@pytest.fixture(scope="session")
def browser():
    need("chromium", "chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox cannot start as root or in most containers.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage",
                 "window-size=1300,900", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # The driver listens on loopback alone unless it is told otherwise.
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.fixture(scope="session")
def pmu_results(request, tmp_path_factory):
    jobs = dict.fromkeys(job_of(item) for item in request.session.items)
    runnable = [job for job in jobs if job and not pmu_machine.obstacle(job)]
    return pmu_machine.run_jobs(runnable, tmp_path_factory.mktemp("pmu"))


@pytest.fixture
def pmu(request, pmu_results, own_folder, monkeypatch):
    """The result of the test's on_pmu script, which succeeded. The test runs in its folder."""
    result = pmu_results[job_of(request.node)]
    assert result.status == 0, result.stderr
    monkeypatch.chdir(result.folder)
    return result
