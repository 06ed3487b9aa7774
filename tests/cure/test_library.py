"""The shared library and its headers, as a user gets them."""

import ctypes
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, built, has_gpu

from tests.cure.programs import run

INCLUDE = ROOT / "include"
HEADERS = sorted((INCLUDE / "unstall").glob("*.h"))
NO_DRIVER = 4

without_driver = pytest.mark.skipif(has_gpu(), reason="this machine has a driver")


def imported_symbols():
    lines = run(
        "nm", "--dynamic", "--undefined-only", built("lib/libunstall.so")
    ).stdout.splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
@pytest.mark.parametrize(("language", "standard"), [("c", "c89"), ("c++", "c++98")])
def test_a_header_stands_alone(header, language, standard):
    if "vulkan" in header.name and not Path("/usr/include/vulkan").exists():
        pytest.skip("Vulkan's headers are not installed")
    # Padding could hold stray bytes, which a later version would read as a new option.
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wpadded", "-Werror", "-fsyntax-only"]
    if header.name.startswith("bridge"):
        flags.append("-Wno-long-long")  # CUDA's own type for a surface
    run("cc", "-x", language, f"-std={standard}", f"-I{INCLUDE}", *flags, header)
    included = re.findall(r"#include <(.*)>", header.read_text())
    assert all(name.startswith(("unstall/", "std", "vulkan/")) for name in included)


def test_it_can_neither_print_nor_exit():
    forbidden = r"_*(v?[fd]?printf(_chk)?|f?puts|putchar|f?write|perror|exit|abort|assert_fail)"
    assert not [name for name in imported_symbols() if re.fullmatch(forbidden, name)]


def test_it_needs_only_the_c_library_and_is_never_unloaded():
    dynamic = run("readelf", "--dynamic", built("lib/libunstall.so")).stdout
    needed = re.findall(r"NEEDED.*\[([a-z]+)", dynamic)
    assert set(needed) <= {"libc", "libdl", "libpthread", "ld"}
    assert "NODELETE" in dynamic


@without_driver
def test_a_missing_driver_is_a_status():
    library = ctypes.CDLL(built("lib/libunstall.so"))
    library.unstall_last_message.restype = ctypes.c_char_p
    handle = ctypes.c_void_p()
    size_and_capacity = (ctypes.c_size_t * 2)(16, 4096)
    assert library.unstall_pinned_create(None, ctypes.byref(handle)) == NO_DRIVER
    assert library.unstall_handoff_create(None, ctypes.byref(handle)) == NO_DRIVER
    assert library.unstall_arena_create(size_and_capacity, ctypes.byref(handle)) == NO_DRIVER
    assert library.unstall_warm_start(None) == 0
    assert library.unstall_warm_wait(0, 60_000) == NO_DRIVER
    assert b"libcuda.so.1" in library.unstall_last_message()


def test_an_exit_waits_for_the_warm_up_before_any_handler_runs():
    assert run(built("tests/cure-exit-while-warming")).stdout == "child\nprepared\nhandler\n"


@without_driver
def test_the_csharp_host_gets_as_far_as_the_missing_driver():
    host = built("examples/plugin-first-call/cured.exe")
    if not shutil.which("mono"):
        pytest.skip("Mono is not installed")
    assert "UNSTALL_NO_DRIVER" in run("mono", host, status=1).stderr
