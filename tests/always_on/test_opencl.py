"""--always-on and --keep, on PoCL."""

import itertools
import json
import os
import random
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from always_on import (
    count_of,
    first_remedy,
    parts,
    printed,
    program_pid,
    running,
    stalls_at,
    text_of,
    until,
)
from harness import MS, opencl_env, report, unstall
from opencl_support import SOURCES, subject, untraced

SOURCE = SOURCES / "subjects" / "service.c"
OFTEN = ["--every", "250ms", "--window", "100ms"]
JOB = {"WORLD_SIZE": "2", "MASTER_PORT": "29500", "TORCHELASTIC_RUN_ID": "none"}
NEVER_AGAIN = ["--every", "8000h", "--window", "10ms"]


def service(**settings):
    variables = {f"SERVICE_{name.upper()}": str(value) for name, value in settings.items()}
    return {**opencl_env("pocl"), **variables}


def record(folder, options, command, env):
    return unstall("record", "-o", folder, *options, *command, env=env).stdout


def outlive_first_window(folder, step):
    end = folder.with_suffix(".end")
    env = service(seconds=100, step=step, until=end)
    options = ["--every", "400ms", "--keep", "1s"]
    with running(folder, options, subject("service", "control"), env) as launcher:
        until(lambda: len(kept := parts(folder)) > 2 and kept[0] > 1)
        end.touch()
        assert launcher.wait() == 0


def run_two_ranks(folder):
    """They end together, however late one of them starts."""
    end = folder.with_suffix(".end")
    env = {**service(seconds=100, until=end), **JOB}
    how = (folder, [*OFTEN, "--keep", "1s"], subject("service", "control"))

    def ranks_past_start_up():
        kept = (parts(folder, process.name) for process in folder.glob("process-*"))
        return sum(max(numbers, default=0) > 6 for numbers in kept)

    with running(*how, {**env, "RANK": "0"}) as first, running(*how, {**env, "RANK": "1"}) as last:
        until(lambda: ranks_past_start_up() == 2)
        end.touch()
        assert first.wait() == last.wait() == 0


def run_until_slow(folder):
    options = ["--every", "8000h", "--window", "250ms"]  # three of the slow steps
    with running(folder, options, subject("service"), service(seconds=100, slow_at=3)):
        until(lambda: len(parts(folder)) > 1 and report(folder)["always_on"]["slowdown_windows"])
        return report(folder)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """For each of the runs that take seconds, its folder and its result. They go side by side."""
    root = tmp_path_factory.mktemp("runs")
    often = ["--always-on", *OFTEN, "--keep", "1s"]
    never = ["--always-on", *NEVER_AGAIN]
    planted, control = subject("service"), subject("service", "control")
    later = ["sh", "-c", '"$0" service control >/dev/null; sleep 0.3; exec "$0" observer planted']
    recordings = {
        "flight": (often, planted, service(seconds=4, stall_at=1.3, wait_at=1.4, step="host")),
        "observer": (never, [*later, planted[0]], service()),
    }
    untraced(control, service(seconds=0.01))  # fills PoCL's cache, or else each would compile
    with ThreadPoolExecutor(len(recordings) + 4) as threads:
        started = {
            name: threads.submit(record, root / name, *how) for name, how in recordings.items()
        }
        started["job"] = threads.submit(run_two_ranks, root / "job")
        for step in ("wait", "ahead"):
            started[step] = threads.submit(outlive_first_window, root / step, step)
        started["slow"] = threads.submit(run_until_slow, root / "slow")
    return {name: (root / name, run.result()) for name, run in started.items()}


@pytest.fixture
def flight(runs):
    """A run whose stalls came long before its --keep, and what the program printed."""
    return runs["flight"]


def test_every_call_is_counted(flight):
    folder, output = flight
    result = report(folder)
    assert count_of(result, "clEnqueueNDRangeKernel") == printed(output, "launches")
    assert count_of(result, "clBuildProgram") == 2
    whole = result["always_on"]
    assert whole["call_count"] == sum(total["count"] for total in whole["totals"])
    assert whole["call_count"] > 3 * result["call_count"] > 0
    assert not result["lost_records"] and not result["warnings"]


def test_old_detail_goes_and_the_worst_stalls_stay(flight):
    folder, output = flight
    result = report(folder)
    whole = result["always_on"]
    assert 2 <= whole["windows"] <= 7 and len(parts(folder)) <= 7
    assert whole["dropped_windows"] == parts(folder)[0] - 1 > 1
    (build,) = stalls_at(result, SOURCE, "the build")
    assert build["api"] == "clBuildProgram" and build["call"] is None
    assert "compile" in [part["cause"] for part in build["parts"]]
    assert printed(output, "stall") / 2 < build["ns"] <= printed(output, "stall")
    assert [frame["function"] for frame in build["stack"]][:2] == ["build", "run"]
    (wait,) = stalls_at(result, SOURCE, "the long wait")
    assert wait["cause"] == "device-work" and wait["ns"] > 100 * MS
    assert build["start_ns"] + build["ns"] <= wait["start_ns"] < whole["run_ns"]


def test_the_report_says_what_share_it_covers(flight):
    folder, _ = flight
    result = report(folder)
    percent = 100 * result["wall_ns"] / result["always_on"]["run_ns"]
    text = text_of(folder)
    assert f"of which {result['always_on']['windows']} windows cover" in text
    assert f"({percent:.{int(percent < 10)}f}%)" in text and 0 < percent < 20
    assert "Its worst stalls:" in text
    assert "clFinish, " in text_of("--all", folder).split("most time in all:")[1]


def test_a_share_of_the_windows_is_not_called_one_of_the_run(tmp_path):
    folder = tmp_path / "on"
    record(folder, ["--always-on"], subject("service", "control"), service(seconds=1, step="wait"))
    text = " ".join(text_of("--all", folder).split())
    assert "The longest wait in the windows: " in text and "Over the windows it saves" in text
    assert "Over the run" not in text
    assert " into the windows, " in unstall("why", folder, "0").stdout
    # Only a saving at start-up is the same for the windows and for the run.
    remedies = report(folder)["remedies"]
    for line in unstall("report", "--all", folder).stdout.splitlines():
        if "% of the run" in line:
            number = re.search(r"(?:^|change )(\d)", line)[1]
            assert remedies[int(number) - 1]["phase"] == "start-up"


def test_late_windows_have_no_start_up(tmp_path):
    folder = tmp_path / "late"
    options = ["--every", "1s", "--window", "100ms", "--keep", "10ms"]
    with running(folder, options, subject("service", "control"), service(seconds=100)):
        until(lambda: (kept := parts(folder)) and kept[0] > 1)
        text = text_of(folder)
    assert "windows cover" in text and "start-up" not in text.lower()


def test_a_budget_needs_allow_incomplete(flight):
    folder, _ = flight
    assert "--always-on" in unstall("check", "--max", "compile=1h", folder, status=2).stderr
    unstall("check", "--allow-incomplete", "--max-step", "10s", folder)


@pytest.mark.parametrize("options", [[], ["--allow-incomplete"]])
def test_a_stall_from_a_dropped_window_breaks_a_budget(flight, options):
    result = unstall("check", *options, "--max", "compile=1ms", flight[0], status=1)
    assert "of it in clBuildProgram" in result.stdout


def test_damage_never_stops_a_report(flight, tmp_path):
    names = [path.relative_to(flight[0]) for path in sorted(flight[0].rglob("*")) if path.is_file()]
    names = [name for name in names if name.name in ("kept", "totals", "windows-0", "launch-0")]
    generator = random.Random(17)
    for index in range(40):
        folder = shutil.copytree(flight[0], tmp_path / str(index))
        path = folder / names[index % len(names)]
        data = bytearray(path.read_bytes())
        used = [at for at, byte in enumerate(data) if byte]
        for at in generator.sample(used, min(len(used), 1 + index // 2)):
            data[at + generator.randrange(2) - 1] = generator.choice([0, 0x7F, 0x80, 0xFF])
        if index < len(names):
            path.unlink()
        else:
            path.write_bytes(data)
        json.loads(unstall("report", "--json", folder).stdout)
        text = text_of("--all", folder)
        assert index >= len(names) or path.name == "launch-0" or f"{path.name} is missing" in text


@pytest.mark.parametrize(("run", "step"), [("flight", "host"), ("wait", "wait")])
def test_the_first_remedy_is_that_of_the_default_mode(runs, tmp_path, run, step):
    record(tmp_path / "full", [], subject("service", "control"), service(step=step, seconds=0.7))
    full, windows = report(tmp_path / "full"), report(runs[run][0])
    (windows_id, _), (full_id, full_line) = first_remedy(windows), first_remedy(full)
    # Whether the host's work or the device's is the longer decides the edit's name, and the order
    # of its lines. PoCL's device slows down on a busy machine, and the host's sleep does not.
    assert {windows_id, full_id} <= {"wait-less", "overlap-host"}
    assert full_line in [site["line"] for site in windows["remedies"][0]["sites"]]
    assert windows["steady"]["steps"] >= 3


def test_a_host_that_runs_ahead_leaves_no_gap_between_windows(runs):
    result = report(runs["ahead"][0], minimum="0")
    assert result["verdict"] == "device-bound" and result["always_on"]["windows"] > 1
    apis = [call["api"] for call in result["calls"] if call["api"] != "clGetDeviceInfo"]
    waits = [index for index, api in enumerate(apis) if api == "clWaitForEvents"]
    assert {after - before for before, after in itertools.pairwise(waits)} == {4}


def test_slow_steps_open_a_window(runs):
    whole = runs["slow"][1]["always_on"]
    assert whole["slowdown_windows"] == whole["windows"] - 1 > 0
    assert 1000 * MS < whole["last_slowdown_ns"] < whole["run_ns"]
    assert re.search(r"The rate of calls (last )?fell at", text_of(runs["slow"][0]))


@pytest.mark.parametrize("victim", ["program", "both"])
def test_a_live_report_and_a_kill_lose_no_slow_call(tmp_path, victim):
    folder = tmp_path / "recording"
    env = service(seconds=100, wait_at=1.3, hang_at=1.4)
    with running(folder, NEVER_AGAIN, subject("service"), env) as launcher:
        assert launcher.stdout.readline() == "hanging\n"
        until(lambda: [s for s in stalls_at(report(folder), SOURCE, "the hang") if s["ns"] > 2e8])
        live = report(folder)
        assert "still running" in " ".join(live["warnings"])
        if victim == "program":
            os.kill(program_pid(folder), signal.SIGKILL)
            assert launcher.wait() == -signal.SIGKILL
    until(lambda: "still running:" not in " ".join(report(folder)["warnings"]))
    for result in (live, report(folder)):
        (wait,) = stalls_at(result, SOURCE, "the long wait")
        (hang,) = stalls_at(result, SOURCE, "the hang")
        assert wait["finished"] and not hang["finished"] and hang["api"] == "clWaitForEvents"
        assert count_of(result, "clCreateUserEvent") == 1


def test_reports_are_whole_while_parts_are_dropped(tmp_path):
    folder = tmp_path / "recording"
    options = ["--every", "40ms", "--window", "20ms", "--keep", "10ms"]
    with running(folder, options, subject("service"), service(seconds=100, step="wait")):
        until(lambda: parts(folder) and parts(folder)[0] > 1)
        counts = []
        while len(counts) < 5 or parts(folder)[0] < 20:
            result = report(folder)
            assert [text for text in result["warnings"] if "still running" not in text] == []
            counts.append(result["always_on"]["call_count"])
    assert counts == sorted(counts)


def test_the_program_sees_no_difference(runs):
    def seen(output):
        return [line for line in output.splitlines() if line.startswith("seen ")]

    _, output = runs["observer"]
    assert seen(output) == seen(untraced(subject("observer"), service()))
    assert len(seen(output)) > 50


def test_ranks_with_launchers_of_their_own_share_their_windows(runs):
    result = report(runs["job"][0], minimum="0")
    counts = [sum(call["rank"] == rank for call in result["calls"]) for rank in (0, 1)]
    assert result["always_on"]["windows"] >= 2 and min(counts) > max(counts) / 3


def test_a_missing_file_is_not_put_down_to_the_ranks_timing(runs, tmp_path):
    folder = shutil.copytree(runs["job"][0], tmp_path / "job")
    next(folder.glob("windows-*")).unlink()
    warnings = " ".join(report(folder)["warnings"])
    assert "missing or damaged" in warnings and "no window in common" not in warnings


def test_ranks_that_kept_no_window_in_common_are_told_of(tmp_path):
    """The first rank has ended by the time of the windows that the second keeps."""
    folder = tmp_path / "job"
    how = (folder, [*OFTEN, "--keep", "10ms"], subject("service", "control"))
    ends = [tmp_path / "end0", tmp_path / "end1"]
    envs = [{**service(seconds=100, until=ends[rank]), **JOB, "RANK": str(rank)} for rank in (0, 1)]
    with running(*how, envs[0]) as first, running(*how, envs[1]):
        until(
            lambda: (
                len(list(folder.glob("process-*"))) == 2 and parts(folder) and parts(folder)[0] > 1
            )
        )
        ends[0].touch()
        assert first.wait() == 0
        until(lambda: "no window in common" in " ".join(report(folder)["warnings"]))
        assert report(folder)["always_on"]["windows"] == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--keep", "1m"], "--keep needs --always-on"),
        (["--every", "1m"], "--every needs --always-on"),
        (["--window", "1s"], "--window needs --always-on"),
        (["--always-on", "--keep", "0"], "between 10ms and a year"),
        (["--always-on", "--every", "9000h"], "between 10ms and a year"),
        (["--always-on", "--keep", "soon"], "is not a duration"),
        (["--always-on", "--light"], "leave out --light"),
        (["--always-on", "--duration", "1s"], "leave out --duration"),
        (["--always-on", "--every", "1s", "--window", "1s"], "shorter than --every"),
    ],
)
def test_bad_options_run_nothing(tmp_path, options, words):
    result = unstall("record", *options, "touch", "ran", status=2, cwd=tmp_path)
    assert words in result.stderr and not list(tmp_path.iterdir())


def test_a_program_with_no_calls_leaves_no_folder(tmp_path):
    result = unstall("run", "--always-on", "true", cwd=tmp_path)
    assert "made no CUDA or OpenCL call" in result.stderr and not list(tmp_path.iterdir())
