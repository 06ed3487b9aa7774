"""The headers, the version script, the built library and the ABI's records all agree."""

import re
from xml.etree import ElementTree

from harness import ROOT, built

from tests.cure.programs import run

HEADERS = sorted((ROOT / "include" / "unstall").glob("*.h"))
WINDOWS_HEADER = ROOT / "include" / "unstall" / "bridge_d3d11.h"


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
    baseline = ElementTree.parse(ROOT / "packaging" / "abi" / "libunstall.so.0.abi")
    recorded = {(each.get("name"), each.get("version")) for each in baseline.iter("elf-symbol")}
    closed = {version for _, version in recorded}
    assert closed
    assert {(name, version) for name, version in listed() if version in closed} == recorded
