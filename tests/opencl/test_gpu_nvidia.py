"""The OpenCL probe on NVIDIA's driver, with whichever loader programs find there."""

from pathlib import Path

import pytest
from harness import built
from opencl_support import (
    NVIDIA,
    check_chain,
    check_dlopen,
    check_image_maps_copy,
    check_no_difference,
    trace,
)

TOOLKIT = Path("/usr/local/cuda/lib64")


def test_a_wait_is_split_into_its_kernels(tmp_path):
    check_chain(tmp_path, NVIDIA, tolerance=0.02)


def test_the_program_sees_no_difference(tmp_path):
    check_no_difference(tmp_path, NVIDIA)


def test_an_image_map_copies(tmp_path):
    check_image_maps_copy(tmp_path, NVIDIA, "memory of its own")


@pytest.mark.parametrize("name", ["libOpenCL.so.1", TOOLKIT / "libOpenCL.so.1"])
def test_the_toolkits_loader_works_without_layers(tmp_path, name):
    if not (TOOLKIT / "libOpenCL.so.1").exists():
        pytest.skip("the CUDA toolkit's loader is not installed")
    env = NVIDIA | {"UNSTALL_OPENCL_LOADER": str(TOOLKIT / "libOpenCL.so.1")}
    check_dlopen(tmp_path, env, name)


@pytest.mark.parametrize("example", ["zero-copy-image/slow", "pipeline-handoff/slow-opencl"])
def test_the_examples_are_explained(tmp_path, example):
    _, result = trace(tmp_path, [built(f"examples/{example}")], NVIDIA)
    assert result["causes"].get("unexplained", 0) <= 0.05 * result["api_ns"]
