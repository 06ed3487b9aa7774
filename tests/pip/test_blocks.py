"""`with unstall.record()`, in programs that have started their driver."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import pythons
from harness import UNSTALL, built, opencl_env, report

from tests.probe.recordings import KERNEL, NON_BLOCKING, Recording

SUBJECTS = Path(__file__).parent / "subjects"
OPENCL = SUBJECTS / "opencl_blocks.py"
CUDA = SUBJECTS / "cuda_blocks.py"


def python(folder, *arguments, env=None, status=0, under=()):
    result = subprocess.run(
        [*under, sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == status, result.stderr
    return result


def on_pocl(folder, *arguments, **options):
    pytest.importorskip("pyopencl", reason="PyOpenCL is not installed")
    return python(folder, *arguments, env=opencl_env("pocl"), **options)


def on_stand_in(folder, scenario, env=None, **options):
    stand_in = built("tests/probe/stand_in/libcupti.so.13").parent
    env = {"STAND_IN_DETACH_LOG": str(folder / "detached"), **(env or {})}
    return python(folder, CUDA, stand_in, scenario, env=env, **options)


def calls_by_mark(recording, script):
    result = report(recording, minimum="0")
    assert not result["warnings"] and not result["lost_records"]
    return Counter((call["api"], pythons.mark_of(call["site"], script)) for call in result["calls"])


def kernels(recording):
    (device,) = report(recording)["devices"]
    return {kernel["name"] for kernel in device["kernels"]}


@pytest.mark.parametrize("under", [(), (UNSTALL, "fix", "--quiet")], ids=["plain", "fix"])
def test_each_opencl_block_has_its_own_calls_and_no_others(tmp_path, under):
    on_pocl(tmp_path, OPENCL, "twice", under=under)
    for name, steps in ("first", 5), ("second", 8):
        calls = calls_by_mark(tmp_path / name, OPENCL)
        assert calls["clEnqueueNDRangeKernel", "launch"] == steps
        assert calls["clEnqueueReadBuffer", "download"] == steps
        assert {mark for _, mark in calls} == {"launch", "download"}
        assert kernels(tmp_path / name) == {name}


def test_a_queue_from_a_block_does_not_show_its_profiling(tmp_path):
    on_pocl(tmp_path, OPENCL, "own_queue")
    assert len(Recording(tmp_path / "second").timed_ops(KERNEL)) == 1


def test_an_earlier_queue_without_profiling_is_timed_by_the_host_and_told_so(tmp_path):
    on_pocl(tmp_path, OPENCL, "plain_queue")
    (warning,) = report(tmp_path / "first")["warnings"]
    assert "CL_QUEUE_PROFILING_ENABLE" in warning
    assert kernels(tmp_path / "first") == {"first"}


def test_the_hosts_code_is_sampled(tmp_path):
    on_pocl(tmp_path, OPENCL, "host_code")
    (device,) = report(tmp_path / "first")["devices"]
    sites = [idle["site"] for idle in device["idle"] if idle["site"]]
    assert "sleep" in {pythons.mark_of(site, OPENCL) for site in sites}


def test_another_threads_calls_are_in_every_block(tmp_path):
    on_pocl(tmp_path, OPENCL, "busy_thread")
    for number in range(6):
        calls = calls_by_mark(tmp_path / str(number), OPENCL)
        assert calls["clEnqueueReadBuffer", "other"] >= 1
        assert {mark for _, mark in calls} == {"other"}


def test_a_call_that_outlasts_its_block_stays_out_of_the_next(tmp_path):
    on_pocl(tmp_path, OPENCL, "stuck_thread")
    first, second = (report(tmp_path / name, minimum="0")["calls"] for name in ("first", "second"))
    assert [(call["api"], call["finished"]) for call in first] == [("clWaitForEvents", False)]
    assert [call["api"] for call in second] == ["clSetUserEventStatus"]


def test_a_spin_at_a_blocks_end_stays_out_of_the_next(tmp_path):
    on_pocl(tmp_path, OPENCL, "spins", built("tests/pip/libspin.so"))
    assert report(tmp_path / "second")["call_count"] == 1


def test_a_forked_child_does_not_end_the_block(tmp_path):
    on_pocl(tmp_path, OPENCL, "fork")
    assert [api for api, _ in calls_by_mark(tmp_path / "first", OPENCL)] == ["clFinish"]


def test_a_block_that_raises_has_a_report_and_its_folder_goes_at_exit(tmp_path):
    path = Path(on_pocl(tmp_path, OPENCL, "raises").stdout.strip())
    assert path.is_absolute() and not path.parent.exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("with record() as run: pass\nrun.report()", "made no call"),
        ("with record() as run: run.report()", "has not ended"),
        ("with record(), record(): pass", "one at a time"),
        ("with record('.'): pass", "exists already"),
        ("with record('kept/under'): pass", "Not a directory"),
    ],
)
def test_misuse_gets_a_clear_error(tmp_path, code, message):
    (tmp_path / "kept").touch()
    script = f"import pyopencl\nfrom unstall import record\n{code}"
    last = on_pocl(tmp_path, "-c", script, status=1).stderr.split("unstall.Error: ")[-1]
    assert message in last and "Traceback" not in last
    assert os.listdir(tmp_path) == ["kept"]


def test_what_cannot_be_recorded_late_says_what_to_do(tmp_path):
    script = "import unstall\nwith unstall.record('out') as run: import pyopencl\nrun.report()"
    assert "Import pyopencl" in on_pocl(tmp_path, "-c", script, status=1).stderr
    under = (UNSTALL, "record")
    assert "without that" in on_pocl(tmp_path, "-c", script, status=1, under=under).stderr


def check_cuda_block(folder, name, steps):
    calls = calls_by_mark(folder / name, CUDA)
    assert calls == {
        ("cudaLaunchKernel", "launch"): steps,
        ("cudaStreamSynchronize", "wait"): steps,
    }
    recording = Recording(folder / name)
    assert [op.name for op in recording.timed_ops(KERNEL)] == [name] * steps
    queues = {
        (item.queue, item.queue_flags) for item in recording.calls() + recording.timed_ops(KERNEL)
    }
    assert queues == {(13, NON_BLOCKING)}


def test_cupti_is_attached_for_each_cuda_block_alone(tmp_path):
    assert on_stand_in(tmp_path, "twice").stderr == ""
    check_cuda_block(tmp_path, "first", 3)
    check_cuda_block(tmp_path, "second", 5)
    assert (tmp_path / "detached").read_text() == ".."


def test_an_old_cupti_stays_attached_and_still_serves(tmp_path):
    result = on_stand_in(tmp_path, "twice", {"STAND_IN_CUPTI_VERSION": "20"})
    assert "CUPTI stays attached" in result.stderr and not (tmp_path / "detached").exists()
    check_cuda_block(tmp_path, "second", 5)


def test_cupti_stays_for_good_once_it_has_seen_a_graph(tmp_path):
    assert "since graphs that it has seen" in on_stand_in(tmp_path, "captures").stderr
    assert not (tmp_path / "detached").exists()
    assert [op.name for op in Recording(tmp_path / "second").timed_ops(KERNEL)] == ["second"]


def test_cupti_is_not_detached_beside_another_threads_call(tmp_path):
    assert "until a later block ends" in on_stand_in(tmp_path, "thread_in_call").stderr
    assert (tmp_path / "detached").read_text() == "."
    assert [op.name for op in Recording(tmp_path / "second").timed_ops(KERNEL)] == ["second"]


@pytest.mark.parametrize("scenario", ["starts_inside", "left_running"])
def test_a_blocks_kernel_is_timed(tmp_path, scenario):
    on_stand_in(tmp_path, scenario)
    recording = Recording(tmp_path / "first")
    assert [op.name for op in recording.timed_ops(KERNEL)] == ["first"]
    assert not recording.warnings


def test_the_driver_is_not_asked_about_a_stream_that_has_gone(tmp_path):
    on_stand_in(tmp_path, "destroys")
    (call,) = Recording(tmp_path / "first").calls()
    assert (call.api, call.queue) == ("cuStreamDestroy", -1)


def test_another_profiler_is_named_and_no_folder_is_left(tmp_path):
    assert "another profiler" in on_stand_in(tmp_path, "rival", status=1).stderr
    assert not (tmp_path / "first").exists()
