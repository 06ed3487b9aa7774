"""--always-on on the stand-in driver, which aborts if CUPTI comes or goes at an unsafe moment."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from always_on import count_of, first_remedy, parts, printed, program_pid, running, until
from harness import built, report, unstall

from tests.always_on.cuda_checks import (
    check_busy_steps,
    check_graphs,
    check_planted_stall,
    graph_windows,
    outlive_stall,
    planted_stall,
)

OFTEN = ["--every", "250ms", "--window", "100ms", "--keep", "10ms"]
WAYS = {
    "both": {},
    "old": {"STAND_IN_CUPTI_VERSION": "23"},
    "cupti": {"UNSTALL_CUDA_VIA": "cupti"},
    "interposer": {"UNSTALL_CUDA_VIA": "interposer"},
    "capture": {"SERVICE_CAPTURES": "1"},
    "refused": {"STAND_IN_SUBSCRIBES_ONCE": "1"},
}


def service():
    return built("tests/always_on/service_on_stand_in")


def on_stand_in(folder):
    return {
        "LD_LIBRARY_PATH": str(built("tests/probe/stand_in")),
        "UNSTALL_CUDA_VIA": "",
        "STAND_IN_DETACH_LOG": f"{folder}.detached",
        "STAND_IN_TEARS_DOWN": "1",
        "STAND_IN_FORBIDS_DRAINING": "1",
    }


def detachments(folder):
    log = folder.with_suffix(".detached")
    return log.stat().st_size if log.exists() else 0


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """For each way in, a folder and what the program printed. They mostly sleep, side by side."""
    root = tmp_path_factory.mktemp("ways")
    program = service()

    def record(way):
        env = {**on_stand_in(root / way), **WAYS[way]}
        return root / way, outlive_stall(root / way, OFTEN, program, env)

    with ThreadPoolExecutor(len(WAYS)) as threads:
        return dict(zip(WAYS, threads.map(record, WAYS), strict=True))


@pytest.mark.parametrize("way", WAYS)
def test_every_call_is_counted_and_an_early_stall_stays(runs, way):
    folder, output = runs[way]
    result = report(folder)
    check_planted_stall(result)
    counted = count_of(result, "cuLaunchKernel") + count_of(result, "cudaLaunchKernel")
    assert counted == printed(output, "launched") == printed(output, "ran")


def test_threads_that_share_their_totals_lose_no_call(tmp_path):
    folder = tmp_path / "recording"
    env = {**on_stand_in(folder), "SERVICE_THREADS": "16", "SERVICE_SECONDS": "2"}
    output = unstall("record", "--always-on", *OFTEN, "-o", folder, service(), env=env).stdout
    assert count_of(report(folder), "cuLaunchKernel") == printed(output, "launched") > 0


@pytest.mark.parametrize("way", WAYS)
def test_cupti_is_detached_only_where_that_is_safe(runs, way):
    assert bool(detachments(runs[way][0])) == (way in ("both", "refused"))


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full") / "recording"
    unstall(
        "record", "-o", folder, service(), env={**on_stand_in(folder), "SERVICE_SECONDS": "0.5"}
    )
    return report(folder)


@pytest.mark.parametrize("way", ["both", "old", "cupti", "capture"])
def test_late_windows_give_the_answer_of_the_default_mode(runs, way, full):
    windows = report(runs[way][0])
    assert first_remedy(full)[0] == "overlap-host"
    assert first_remedy(windows) == first_remedy(full)
    assert not windows["lost_records"] and len(windows["warnings"]) == (way == "capture")
    waits = [call for call in windows["calls"] if call["api"] == "cudaStreamSynchronize"]
    assert {part["culprit"] for call in waits for part in call["parts"]} - {None} == {"count"}


def test_two_hundred_windows_beside_threads_that_capture_and_launch_graphs(tmp_path):
    folder = tmp_path / "recording"
    options = ["--every", "30ms", "--window", "12ms"]
    env = on_stand_in(folder)
    output = graph_windows(folder, options, service(), env, lambda: detachments(folder) >= 200)
    check_graphs(folder, output)


def test_windows_that_cupti_could_not_enter_are_left_out(runs):
    result = report(runs["refused"][0])
    assert "windows were left out" in " ".join(result["warnings"])
    assert result["always_on"]["windows"] == 0 and result["verdict"] is None


def awkward(tmp_path, name, every="1500ms"):
    """It fails if the program crashes. Gives the report's warnings."""
    folder = tmp_path / "recording"
    options = ["--always-on", "--every", every, "--window", "500ms", "-o", folder]
    unstall("record", *options, built("tests/always_on/awkward"), name, env=on_stand_in(folder))
    return " ".join(report(folder)["warnings"])


def test_a_profiler_that_never_subscribes_may_free_our_buffer(tmp_path):
    # Detaching first waits 2 s for the buffer to come back.
    awkward(tmp_path, "profiles-in-window", every="4s")
    assert detachments(tmp_path / "recording") == 2


@pytest.mark.parametrize(
    "name, words",
    [
        ("profiles-between", "uses CUPTI too"),
        ("subscribes", "asked for CUPTI"),
        ("own-default-stream", "per-thread default stream"),
    ],
)
def test_what_gets_in_cuptis_way_is_unharmed_and_named(tmp_path, name, words):
    assert words in awkward(tmp_path, name)


def test_cupti_stays_where_attaching_outlasts_the_gate(tmp_path):
    folder = tmp_path / "recording"
    env = {**on_stand_in(folder), "STAND_IN_SUBSCRIBES_SLOWLY": "1", "SERVICE_THREADS": "2"}
    with running(folder, ["--every", "1s", "--window", "600ms"], [service()], env) as launcher:
        until(lambda: detachments(folder) >= 1)
        until(lambda: "took too long here" in " ".join(report(folder)["warnings"]))
        assert launcher.poll() is None and detachments(folder) <= 3


def test_cupti_stays_once_it_has_been_detached_often_enough(tmp_path):
    folder = tmp_path / "recording"
    env = {**on_stand_in(folder), "UNSTALL_CUDA_DETACHMENTS": "2"}
    with running(folder, OFTEN, [service()], env):
        until(lambda: detachments(folder) >= 2)
        until(lambda: "leaves some memory" in " ".join(report(folder)["warnings"]))
        last = parts(folder)[-1]
        until(lambda: parts(folder)[-1] > last + 2)
        assert detachments(folder) == 2


def test_a_limit_that_is_no_count_is_named(tmp_path):
    env = {**on_stand_in(tmp_path / "on"), "UNSTALL_CUDA_DETACHMENTS": "many"}
    env["SERVICE_SECONDS"] = "0.1"
    unstall("record", "--always-on", "-o", tmp_path / "on", service(), env=env)
    assert "DETACHMENTS is not a count" in " ".join(report(tmp_path / "on")["warnings"])


AHEAD = {
    "always": (["--always-on", "--every", "1500ms"], {}),
    "cupti": (["--always-on", "--every", "1500ms"], {"UNSTALL_CUDA_VIA": "cupti"}),
    "delayed": (["--delay", "1s", "--duration", "2s"], {}),
}


@pytest.fixture(scope="module")
def ahead(tmp_path_factory):
    """Runs in which the host is ahead by more than the shortest window."""
    root = tmp_path_factory.mktemp("ahead")
    usual = {"STAND_IN_QUEUE_MS": "400", "SERVICE_AHEAD": "/", "SERVICE_SECONDS": "6"}

    def record(way):
        options, own = AHEAD[way]
        env = {**on_stand_in(root / way), **usual, **own}
        unstall("record", *options, "-o", root / way, service(), env=env)
        return root / way

    with ThreadPoolExecutor(len(AHEAD)) as threads:
        return dict(zip(AHEAD, threads.map(record, AHEAD), strict=True))


@pytest.mark.parametrize("way", AHEAD)
def test_a_host_that_fills_the_queue_is_neither_stopped_nor_misread(ahead, way):
    result = report(ahead[way])
    check_busy_steps(result)
    assert not result["warnings"]
    assert way == "delayed" or result["always_on"]["windows"] >= 3


def test_a_process_that_cupti_cannot_enter_is_left_out_until_its_next_wait(tmp_path):
    """One of two processes fills its queue from when CUPTI is first detached from it."""
    folder, log = tmp_path / "recording", tmp_path / "ahead.detached"
    env = {**on_stand_in(folder), "STAND_IN_QUEUE_MS": "300", "SERVICE_AHEAD_FOR": "5000"}
    both = ["sh", "-c", '"$0" & STAND_IN_DETACH_LOG=$1 SERVICE_AHEAD=$1 "$0"', service(), log]
    with running(folder, ["--every", "2s", "--window", "500ms", "--keep", "10ms"], both, env):
        until(lambda: parts(folder) and parts(folder)[0] > 1)
        blind = report(folder)
        assert blind["always_on"]["windows"] == 0 and blind["verdict"] is None
        assert "had no device times" in " ".join(blind["warnings"])
        until(lambda: report(folder)["always_on"]["windows"])
        assert "never idle for CUPTI to attach" in " ".join(report(folder)["warnings"])
        assert log.stat().st_size == 1


def test_a_kill_loses_no_slow_call(tmp_path):
    folder = tmp_path / "recording"
    env = {**on_stand_in(folder), "SERVICE_STALL_AT": "1.2"}
    with running(folder, ["--every", "8000h", "--window", "10ms"], [service()], env) as launcher:
        assert launcher.stdout.readline() == "stalled\n"
        os.kill(program_pid(folder), signal.SIGKILL)
        assert launcher.wait() == -signal.SIGKILL
    (stall,) = planted_stall(report(folder))
    assert stall["finished"] and stall["api"] == "cudaHostAlloc"
