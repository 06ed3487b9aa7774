"""What the reports make of windows that were recorded on a GPU."""

import itertools
import json
import re

import pytest
from always_on import text_of
from harness import FIXTURES, MS, report, unstall

from bench.subject.recordings import unpack
from tests.compatibility import observe


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return observe.unpack("recordings", tmp_path_factory.mktemp("kept"))


@pytest.fixture(scope="module")
def loader(tmp_path_factory):
    """The program of the kept `sampled`, whose first window was dropped."""
    return unpack(FIXTURES / "always_on" / "loader.tar.xz", tmp_path_factory.mktemp("loader"))


def test_a_call_that_starts_the_driver_is_one_stall(kept):
    stalls = report(kept / "windows")["always_on"]["stalls"]
    (first,) = [stall for stall in stalls if stall["api"] == "cudaMalloc"]
    assert {part["detail"] for part in first["parts"]} >= {"driver", "context"}
    assert first["start_ns"] == pytest.approx(74 * MS, abs=MS) and first is stalls[0]


def test_stalls_come_longest_first_and_a_thread_has_one_at_a_time(loader):
    stalls = report(loader)["always_on"]["stalls"]
    assert [stall["ns"] for stall in stalls] == sorted((s["ns"] for s in stalls), reverse=True)
    in_order = sorted(stalls, key=lambda stall: (stall["thread"], stall["start_ns"]))
    for one, next_one in itertools.pairwise(in_order):
        gap = next_one["start_ns"] - one["start_ns"] - one["ns"]
        assert one["thread"] != next_one["thread"] or gap >= 0


def test_starting_and_ending_leave_room_on_the_first_screen(loader):
    text = text_of(loader)
    assert "starting the driver" in text and "creating a context" not in text
    assert text.count("loading code") == 1 and "Unloading code" not in text


def test_a_diff_with_windows_compares_steps(kept, loader):
    pair = [kept / "sampled", loader]
    result = json.loads(unstall("diff", "--json", *pair).stdout)
    before, after = (result[side]["steady"]["step_ns"] for side in ("before", "after"))
    assert result["per_step"] and result["real_saving_ns"] == before - after < before / 10
    assert all(abs(each["change_ns"]) < before / 10 for each in result["findings"])
    assert "init" not in {each["cause"] for each in result["findings"]}
    assert unstall("diff", *pair).stdout.startswith("A step: ")


def test_a_diff_with_windows_needs_steps(kept):
    for pair in itertools.permutations([kept / "windows", kept / "cuda"]):
        assert "cuda: it has no steps" in unstall("diff", *pair, status=2).stderr


def test_a_diff_with_windows_needs_the_same_work_in_each_step(kept, tmp_path):
    other = unpack(FIXTURES / "always_on" / "one-kernel-a-step.tar.xz", tmp_path)
    message = unstall("diff", kept / "windows", other, status=2).stderr
    assert re.search(r"different work: work runs 2\.0 times .* before, and 1\.0 times", message)


def test_every_output_says_that_the_host_ran_ahead(kept, tmp_path):
    ahead = unpack(FIXTURES / "always_on" / "wholly-ahead.tar.xz", tmp_path)
    assert report(ahead)["always_on"]["ran_ahead"]
    assert not report(kept / "windows")["always_on"]["ran_ahead"]
    assert json.loads(unstall("diff", "--json", ahead, ahead).stdout)["after"]["ran_ahead"]
    for command in (["diff", ahead], ["check", "--allow-incomplete", "--max", "queue-full=1s"]):
        assert "The host ran ahead" in unstall(*command, ahead).stdout
