"""Verdicts, idle time, late ranks and timers of real runs. Those of other people's traces skip
without them."""

import tarfile

import pytest
from harness import FIXTURES, MS, ROOT, report, unstall
from traces import SHARED, shared_trace

CASES = ROOT.parent / "shared" / "cases" / "recordings"
KEPT = sorted([*FIXTURES.rglob("*.tar.xz"), *FIXTURES.glob("imports/*.gz")])
OUTSIDE = sorted([*SHARED.glob("*/*.gz"), *CASES.glob("*.unstall")])
REASONS = {
    *("start-up", "shut-down", "host-code", "launching", "round-trip", "in-call"),
    *("other-device", "unexplained"),
}


def unpack(path, folder):
    with tarfile.open(path) as archive:
        archive.extractall(folder)
    (marker,) = folder.rglob("unstall-recording")
    return marker.parent


def idle_ns(device, reason):
    return sum(idle["ns"] for idle in device["idle"] if idle["reason"] == reason)


@pytest.mark.parametrize("path", KEPT + OUTSIDE, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_devices_time_adds_up(path, tmp_path):
    result = report(unpack(path, tmp_path) if path.suffix == ".xz" else path, minimum="1s")
    for device in result["devices"]:
        idle = [entry["ns"] for entry in device["idle"]]
        assert device["busy_ns"] + sum(idle) == result["wall_ns"]
        assert idle == sorted(idle, reverse=True) and min(idle, default=0) >= 0
        assert {entry["reason"] for entry in device["idle"]} <= REASONS
        assert device["steady_kernel_ns"] <= device["steady_busy_ns"] <= result["steady"]["ns"]


@pytest.mark.parametrize(
    ("name", "verdict", "busy_ms"),
    [
        ("tracelens-h100-bert", "launch-bound", 0.31),
        ("tracelens-mi300-bert", "launch-bound", 0.39),
        ("tracelens-b200-eager", "launch-bound", 11.6),
        ("tracelens-rocm-vllm-decode", "device-bound", 10.7),
    ],
)
def test_tracelens_verdicts(name, verdict, busy_ms):
    result = report(shared_trace(name))
    (device,) = (device for device in result["devices"] if device["busy_ns"])
    assert result["verdict"] == verdict
    assert device["steady_busy_ns"] == pytest.approx(busy_ms * MS, 0.01)
    assert idle_ns(device, "unexplained") < 0.01 * result["steady"]["ns"]


def test_missing_kernels_leave_no_verdict():
    result = report(shared_trace("hta-queue-length"))
    (device,) = (device for device in result["devices"] if device["busy_ns"])
    assert result["verdict"] is None
    assert idle_ns(device, "unexplained") > result["steady"]["ns"] / 2


def test_one_ranks_collectives_stay_busy():
    result = report(shared_trace("hta-queue-length"))
    assert result["late_rank"] is None
    assert not any(device["collective_wait_ns"] for device in result["devices"])


def test_two_gpus_with_equal_work_have_no_late_rank():
    assert report(shared_trace("nsysai-h100-2gpu"))["late_rank"] is None


def test_the_rank_that_uploads_more_finishes_last(tmp_path):
    late = report(unpack(FIXTURES / "workloads" / "ranks.tar.xz", tmp_path))["late_rank"]
    assert (late["rank"], late["evidence"]) == (1, "finish")
    assert late["surplus"][0]["reason"] == "copies"
    assert late["surplus"][0]["ns"] > 0.9 * late["wait_ns"]


# In the second, each window's calls all came before it, and the program's exit has its own window.
@pytest.mark.parametrize("name", ["far-ahead", "wholly-ahead"])
def test_windows_of_healthy_training_that_runs_far_ahead(tmp_path, name):
    recording = unpack(FIXTURES / "always_on" / f"{name}.tar.xz", tmp_path)
    text, result = unstall("report", recording).stdout, report(recording)
    assert "The host ran ahead" in text and "% explained" not in text
    assert result["untraced_ns"] == pytest.approx(result["wall_ns"], 0.01)
    steady = result["steady"]
    assert result["verdict"] == "device-bound" and not steady["slow_steps"]
    assert steady["steps"] * steady["step_ns"] == pytest.approx(steady["ns"], 0.01)
    # A graph would only close the gaps between kernels.
    gaps = (1 - steady["busy_share"]) * steady["ns"]
    assert all(remedy["saving_ns"] <= gaps for remedy in result["remedies"])


def test_a_timer_that_says_8_ms_for_a_kernel_of_1(tmp_path):
    recording = unpack(FIXTURES / "timers" / "delayed.tar.xz", tmp_path)
    (timer,) = report(recording)["timers"]
    assert timer["count"] == 20
    parts = [(p["culprit"] or p["detail"], p["ns"] / 20, p["own_work"]) for p in timer["parts"]]
    assert parts[:3] == [
        ("produce(double)", pytest.approx(4 * MS, 0.01), False),
        ("not-submitted", pytest.approx(3 * MS, 0.01), False),
        ("consume(double)", pytest.approx(1 * MS, 0.01), True),
    ]
    text = unstall("report", recording).stdout
    assert "says 8.02 ms on average, but only 1.00 ms" in " ".join(text.split())
    assert text.count("\n") <= 40
