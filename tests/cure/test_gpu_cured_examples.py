"""Each cured example gives the slow one's output, and `unstall diff` shows its finding gone."""

import shutil

import pytest
from harness import built

from tests.cure.programs import NVIDIA_OPENCL, Comparison, check_that_the_map_copies_are_gone, run


def test_jpeg_readback(tmp_path):
    comparison = Comparison("jpeg-readback", tmp_path)
    assert comparison.statuses("pinning", "cudaHostRegister") == {"gone"}
    pinned = [each for each in comparison.findings("cured", "pinning") if "Register" in each["api"]]
    assert sum(each["count"] for each in pinned) <= 1


def test_plugin_first_call(tmp_path):
    comparison = Comparison("plugin-first-call", tmp_path)
    assert comparison.statuses("init", "cudaMalloc") == {"gone"}
    assert comparison.statuses("allocation", "cudaMalloc") == {"gone"}

    def contexts_made(variant):
        calls = comparison.report[variant]["calls"]
        making = [call for call in calls if any(p["detail"] == "context" for p in call["parts"])]
        return [call["thread"] == call["pid"] for call in making if "Release" not in call["api"]]

    assert contexts_made("slow").count(True) >= 3
    assert contexts_made("cured") == [False], "one context, made off the main thread"


@pytest.mark.parametrize("variant", ["slow", "cured"])
def test_plugin_first_call_from_csharp(variant):
    host = built(f"examples/plugin-first-call/{variant}.exe")
    if not shutil.which("mono"):
        pytest.skip("Mono is not installed")
    assert run("mono", host).stdout == run(built("examples/plugin-first-call/slow")).stdout


def test_pipeline_handoff(tmp_path):
    """The wait for inference is what the program asks for. The wait for a resize goes."""
    comparison = Comparison("pipeline-handoff", tmp_path)

    def syncs_that_await_a_resize(variant):
        calls = comparison.report[variant]["calls"]
        return sum(
            any((part["culprit"] or "").startswith("resize") for part in call["parts"])
            for call in calls
            if call["api"] == "cudaStreamSynchronize"
        )

    assert syncs_that_await_a_resize("slow") == 19
    assert syncs_that_await_a_resize("cured") == 1, "the first frame must wait for its own"
    assert comparison.statuses("device-work", "cudaStreamSynchronize") <= {"better", "gone"}


def test_zero_copy_image(tmp_path):
    comparison = Comparison("zero-copy-image", tmp_path, env=NVIDIA_OPENCL)
    check_that_the_map_copies_are_gone(comparison.changes)
    waits = comparison.findings("cured", "hidden-sync")
    assert not [wait for wait in waits if wait["site"]["function"] == "download"]
