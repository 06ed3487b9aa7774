"""One recorder is behind both ways in, so they say the same of a program's calls."""

import signal

import pytest
from always_on import count_of
from harness import MS, report, unstall

from tests.interposer.support import ASKED, apis, is_interposed, record, subject
from tests.probe import recordings as r


def renumbered(values):
    order = {}
    return [order.setdefault(value, len(order)) for value in values]


def facts(recording):
    calls = recording.calls()
    queues = renumbered(call.queue for call in calls)
    return [
        (call.api, call.function, call.line, call.flags, call.bytes, call.queue_flags, queue)
        for call, queue in zip(calls, queues, strict=True)
    ]


@pytest.mark.parametrize(
    "scenario",
    [
        "hand_off",
        "start_up",
        "start_driver_directly",
        "getters",
        "arguments",
        "capture",
        "timers",
        "ranges",
        "paths 100",
        "plugins",
        "forks",
        "close_descriptors 10",
    ],
)
def test_both_ways_record_the_same(tmp_path, scenario):
    both = []
    for via in "cupti", "interposer":
        (tmp_path / via).mkdir()
        command = [r.subject(), *scenario.split()]
        variables = {"UNSTALL_CUDA_VIA": via}
        both.append(record(tmp_path / via, *command, env=variables, options=["--light"]))
    cupti, interposer = both
    assert is_interposed(interposer) and not is_interposed(cupti)
    assert facts(interposer) == facts(cupti)
    assert interposer.result.stdout == cupti.result.stdout or scenario == "timers"
    assert interposer.warnings == cupti.warnings
    for kind, field in ("op", "name"), ("op", "kind"), ("range", "name"), ("timer", "stop_call"):
        ours, theirs = ([getattr(item, field) for item in each.items[kind]] for each in both[::-1])
        assert ours == theirs
    assert [device.name for device in interposer.items["device"]] == [
        device.name for device in cupti.items["device"]
    ]


def test_start_up_and_pinning_are_explained(tmp_path):
    recording = record(tmp_path, r.subject(), "arguments", options=["--light"])
    labels = recording.labelled_ns(recording.calls()[0])
    assert labels[r.DRIVER_START] >= 30 * MS and labels[r.CONTEXT] >= 20 * MS
    findings = {(found["api"], found["cause"]) for found in report(recording.folder)["findings"]}
    assert findings >= {("cudaMalloc", "init"), ("cudaHostAlloc", "pinning")}


def test_a_failed_start_keeps_its_time(tmp_path):
    variables = {**ASKED, "STAND_IN_FAILS_TO_START": "1"}
    recording = record(tmp_path, r.subject(), "fall_back_then_die", env=variables)
    (start,) = recording.calls()
    assert (start.api, start.flags) == ("cuInit", r.FAILED) and start.ns >= 30 * MS


def test_each_context_has_its_own_default_streams(tmp_path):
    recording = record(tmp_path, subject(), "contexts")
    launches = recording.calls("cuLaunchKernel")
    assert renumbered(call.queue for call in launches) == [0, 1, 2, 3] * 2
    assert [call.queue_flags for call in launches] == [r.LEGACY_DEFAULT, r.BLOCKING] * 4
    assert [device.name for device in recording.items["device"]] == ["Stand-in GPU"] * 2


def test_a_kernel_loaded_where_another_was_gets_its_own_name(tmp_path):
    recording = record(tmp_path, subject(), "kernels")
    assert [op.name for op in recording.items["op"] if op.kind == r.KERNEL] == ["first", "second"]


def test_the_driver_is_asked_once_for_each_kernels_name(tmp_path):
    recording = record(tmp_path, subject(), "many_kernels")
    assert [op.name for op in recording.items["op"] if op.kind == r.KERNEL] == ["asked once"] * 2000


def test_launches_between_windows_are_whole_even_after_one_that_never_returned(tmp_path):
    options = ["--always-on", "--every", "8000h", "--window", "10ms"]
    recording = record(tmp_path, subject(), "between_windows", options=options)
    assert count_of(report(recording.folder), "cuLaunchKernel") == 3
    stalls = r.Recording(recording.folder, "stalls")
    *_, first, second, wait = stalls.calls()
    assert wait.api == "cuStreamSynchronize"
    assert first.queue == second.queue == wait.queue
    assert [op.name for op in stalls.items["op"] if op.kind == r.KERNEL][-2:] == ["awaited"] * 2


def test_threads_lose_nothing(tmp_path):
    recording = record(tmp_path, r.subject(), "threads", 100)
    workers = [call for call in recording.calls() if call.thread_name == "worker"]
    assert len(workers) == 64 * 100 and len({call.queue for call in workers}) == 64
    assert recording.run.lost == 0


def test_a_kill_loses_no_call(tmp_path):
    recording = record(tmp_path, r.subject(), "die", int(signal.SIGKILL), status=-signal.SIGKILL)
    assert apis(recording) == ["cudaLaunchKernel"] * 1003


def test_no_budget_passes_on_what_only_cupti_sees(tmp_path):
    folder = record(tmp_path, r.subject(), "launches", 3, options=["--light"]).folder
    for cause in "module-load", "compile":
        assert "without CUPTI" in unstall("check", "--max", f"{cause}=0", folder, status=2).stderr
    unstall("check", "--max", "pinning=0", folder)
