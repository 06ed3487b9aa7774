"""The headers, the version script, the built library and the ABI's records all agree."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from harness import ROOT, built

from tests.cure.programs import run

HEADERS = sorted((ROOT / "include" / "unstall").glob("*.h"))
WINDOWS_HEADER = ROOT / "include" / "unstall" / "bridge_d3d11.h"
FROZEN = ROOT / "tests" / "cure" / "frozen_abi.c"
BASELINE = ROOT / "packaging" / "abi" / "libunstall.so.0.abi"


def code_of(*paths):
    return re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in paths), flags=re.DOTALL)


def functions_in(*headers):
    """With or without UNSTALL_API, so that a function which lacks it is missed in the library."""
    return set(re.findall(r"\b(unstall_\w+)\(", code_of(*headers)))


def listed():
    """Each (function, version) in the version script."""
    script = code_of(ROOT / "src" / "cure" / "unstall.map")
    return {
        (name.strip(), version)
        for version, names in re.findall(r"(\S+)\s*\{\s*global:(.*?)(?:local:|\})", script, re.S)
        for name in names.split(";")[:-1]
    }


def test_the_version_script_names_each_function_once():
    assert sorted(name for name, _ in listed()) == sorted(
        functions_in(*HEADERS) - functions_in(WINDOWS_HEADER)
    )


def test_the_library_exports_what_the_version_script_names():
    lines = run("nm", "--dynamic", "--defined-only", built("lib/libunstall.so")).stdout.splitlines()
    symbols = [line.split()[-1] for line in lines if line.split()[-2] != "A"]
    assert {tuple(symbol.split("@@")) for symbol in symbols} == listed()


def test_no_function_joins_or_leaves_a_version_in_the_baseline():
    baseline = ElementTree.parse(BASELINE)
    recorded = {(each.get("name"), each.get("version")) for each in baseline.iter("elf-symbol")}
    closed = {version for _, version in recorded}
    assert closed
    assert {(name, version) for name, version in listed() if version in closed} == recorded


def test_every_constant_is_frozen():
    named = set(re.findall(r"\bUNSTALL_\w+", code_of(*HEADERS)))
    no_numbers = r"UNSTALL_(API|STATIC|BUILDING|\w+_H|\w+_EXTENSION)"
    constants = {name for name in named if not re.fullmatch(no_numbers, name)}
    assert constants == set(re.findall(r"CONSTANT\((UNSTALL_\w+)", code_of(FROZEN)))


def test_all_that_only_windows_has_is_frozen():
    frozen = code_of(FROZEN)
    fields = {
        (record, name)
        for record, body in re.findall(r"struct (\w+) \{(.*?)\}", code_of(WINDOWS_HEADER), re.S)
        for name in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body)
    }
    assert fields == set(re.findall(r"FIELD\((unstall_\w+),[^,]+,\s*(\w+)", frozen))
    functions = set(re.findall(r"FUNCTION\([^,]+,\s*(unstall_\w+)", frozen))
    assert functions == functions_in(WINDOWS_HEADER)


@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ("pinned.h", "NEVER_WAIT = 4", "NEVER_WAIT = 8"),
        ("bridge.h", "MAX_FRAMES 64", "MAX_FRAMES 32"),
        ("bridge_d3d11.h", "uint32_t bind_flags;", "float bind_flags;"),
        ("bridge_d3d11.h", "size_t size;", "size_t size, inserted;"),
        ("bridge_d3d11.h", "uint32_t frame,", "uint64_t frame,"),
    ],
)
def test_a_change_to_what_is_frozen_does_not_compile(tmp_path, header, old, new):
    changed = shutil.copytree(ROOT / "include" / "unstall", tmp_path / "unstall") / header
    changed.write_text(changed.read_text().replace(old, new))
    result = run("cc", "-std=c11", f"-I{tmp_path}", "-fsyntax-only", FROZEN, status=1)
    assert "has changed" in result.stderr


def test_the_baseline_lays_out_the_public_structs_and_no_others():
    """abidw takes a private header for a public one if they have the same base name."""
    declared = ElementTree.parse(BASELINE).iter("class-decl")
    laid_out = {each.get("name") for each in declared if each.get("size-in-bits")}
    assert "unstall_parcel" in laid_out
    assert laid_out <= set(re.findall(r"struct (\w+) \{", code_of(*HEADERS)))
