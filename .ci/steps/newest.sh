#!/usr/bin/env bash
# What is newer than this system: CUDA's latest headers from PyPI, and PoCL 7 from conda-forge. The
# headers are not pinned, so a new CUDA makes this step list the functions that need a row.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$PWD/build/newest

rm -rf "$folder/cuda"
/usr/bin/python3 -m venv "$folder/tools"
"$folder/tools/bin/pip" install --quiet --no-deps --target "$folder/cuda" \
    nvidia-cuda-runtime nvidia-cuda-cupti nvidia-cuda-crt
UNSTALL_CUDA_HEADERS=$(echo "$folder"/cuda/nvidia/cu*/include)
export UNSTALL_CUDA_HEADERS
cc -std=c11 -D_GNU_SOURCE -Isrc -isystem "$UNSTALL_CUDA_HEADERS" -Wall -Werror -fsyntax-only \
    src/probe/cuda/{activity,callbacks,calls,functions}.c

if command -v micromamba >/dev/null; then
    export UNSTALL_POCL7=$folder/pocl7
    [[ -d $UNSTALL_POCL7/etc/OpenCL ]] || micromamba create --quiet --yes \
        --prefix "$UNSTALL_POCL7" --channel conda-forge pocl-cpu=7 ocl-icd
fi
/usr/bin/python3 -B -m pytest -q tests/load/test_catalogue.py tests/probe/test_headers.py \
    tests/interposer/test_table.py tests/opencl/test_probe.py::test_pocl_7_is_recorded \
    tests/fix/test_opencl.py::test_on_pocl_7_a_program_keeps_its_own_variables
