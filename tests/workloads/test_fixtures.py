"""Reports on PyTorch, Transformers, CuPy and JAX programs that were recorded on an H100."""

import pytest
import workloads
from harness import FIXTURES, report, unstall

from bench.subject import recordings

every_workload = pytest.mark.parametrize("name", workloads.EXPECTED)


def unpack(name, folder):
    return recordings.unpack(FIXTURES / "workloads" / f"{name}.tar.xz", folder)


@every_workload
def test_nearly_all_time_is_explained(name, tmp_path):
    workloads.check_explained(unpack(name, tmp_path))


@every_workload
def test_findings_point_to_the_script(name, tmp_path):
    workloads.check_sites(unpack(name, tmp_path), name)


def test_torchrun_names_the_slow_rank(tmp_path):
    workloads.check_outlier(unpack("ranks", tmp_path))


def test_a_backward_call_shows_its_operator_and_its_callers_line(tmp_path):
    recording = unpack("train", tmp_path)
    calls = report(recording, minimum="0")["calls"]
    last = [call for call in calls if call["thread"] != call["pid"]][-1]
    stack = unstall("why", recording, last["id"]).stdout.partition("\nStack\n")[2]
    places = [stack.index(text) for text in ("ConvolutionBackward0", "Tensor.backward", "train.py")]
    assert places == sorted(places)
