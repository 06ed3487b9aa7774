"""Each release's recordings open whole, and its commands, flags and JSON fields still work.

Savings, orders and sentences are left free: a better answer is no break."""

import json

import pytest
from harness import built, unstall

from tests.compatibility import observe

EXPECTED = {
    release: json.loads((observe.KEPT / str(release) / "expected.json").read_text())
    for release in observe.RECORDINGS
}
CONTENTS = {name: each for kept in EXPECTED.values() for name, each in kept["contents"].items()}


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    built("bin/unstall")
    return observe.unpack("recordings", tmp_path_factory.mktemp("kept"))


@pytest.mark.parametrize("name", CONTENTS)
def test_a_recording_opens_whole(kept, name):
    expected, found = CONTENTS[name], observe.contents(kept / name)
    assert found["exactly"] == expected["exactly"]
    for what, count in expected["at least"].items():
        assert found["at least"][what] >= count, what


def test_a_probes_warning_reaches_the_report(kept):
    warnings = observe.output("report", "--json", kept / "rare-records")["warnings"]
    assert any("driver failed to start" in warning for warning in warnings)


@pytest.mark.parametrize("release", EXPECTED)
def test_every_json_field_keeps_its_type(kept, release):
    found = observe.fields(kept, release)
    broken = {}
    for path, released in EXPECTED[release]["fields"].items():
        allowed = set(released.split())
        # What was only ever null here has a type that these recordings do not show.
        if path not in found or (allowed != {"null"} and not set(found[path].split()) <= allowed):
            broken[path] = f"was {released}, is {found.get(path, 'gone')}"
    assert not broken


@pytest.mark.parametrize("release", EXPECTED)
def test_every_flag_is_still_offered(kept, release):
    for command, flags in EXPECTED[release]["flags"].items():
        assert set(flags) <= set(observe.flags(command)), command


def test_the_command_itself(kept):
    assert unstall("--version").stdout.startswith("unstall ")
    for flag in ("-h", "--help"):
        assert set(observe.COMMANDS) <= set(unstall(flag).stdout.split())


@pytest.mark.parametrize(("command", "output"), [("run", "-o"), ("record", "--output")])
def test_the_flags_that_record(kept, tmp_path, command, output):
    limits = ["--light", "--delay", "1ms", "--duration", "5s", "--max-size", "1M"]
    unstall(command, output, tmp_path / "new", *limits, "--", "sh", "-c", "exit 7", status=7)


def test_the_flags_that_report(kept, tmp_path):
    cuda = kept / "cuda"
    assert len(unstall("report", "--all", cuda).stdout) > len(unstall("report", cuda).stdout)
    unstall("report", "--html", tmp_path / "page.html", "--no-source", cuda)
    assert "<html" in (tmp_path / "page.html").read_text()
    assert observe.output("report", "--timeline", "-", "--min", "1ms", cuda)["traceEvents"]
    call = observe.output("report", "--json", cuda)["calls"][0]
    assert call["api"] in unstall("why", cuda, call["id"]).stdout
    assert unstall("diff", "--all", kept / "rusticl", kept / "pocl").stdout


def test_the_flags_that_check(kept):
    cuda = kept / "cuda"
    paths = {path for release in EXPECTED.values() for path in release["fields"]}
    causes = [path.split("/")[-1] for path in paths if "report/causes/" in path]
    unstall("check", *(f"--max={cause}=10s" for cause in causes), cuda)
    unstall("check", "--max", "init=0", cuda, status=1)
    for narrowed in (["--after-start-up"], ["--after", "1ms"], ["--range", "hand-off"]):
        unstall("check", "--max", "device-work=10s", *narrowed, cuda)
    unstall("check", "--max", "device-work=0", "--range", "hand-off", cuda, status=1)
