"""Every kept recording and trace gives the same bytes on both systems."""

import tarfile

import pytest
from harness import FIXTURES, ROOT
from traces import SHARED

RECORDINGS = sorted(
    [*FIXTURES.rglob("*.tar.xz"), *ROOT.glob("tests/compatibility/kept/*/recordings.tar.xz")]
)
TRACES = sorted([*FIXTURES.rglob("*.gz"), *SHARED.glob("*/*.gz")])


def name_of(path):
    return "/".join(path.parts[-3:])


def unpack(archive, folder):
    with tarfile.open(archive) as contents:
        contents.extractall(folder)
    return [marker.parent for marker in folder.rglob("unstall-recording")]


@pytest.mark.parametrize("path", RECORDINGS + TRACES, ids=name_of)
def test_the_json_is_the_same(unstall, on_linux, path, tmp_path):
    sources = unpack(path, tmp_path) if path in RECORDINGS else [path]
    assert sources
    for source in sources:
        here, there = (command("report", "--json", source) for command in (unstall, on_linux))
        assert here.stdout.splitlines(keepends=True) == there.stdout.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("report --all slow", 0),
        ("report --html - slow", 0),
        ("report --timeline - slow", 0),
        ("why slow 40", 0),
        ("why --json slow 40", 0),
        ("diff slow cured", 0),
        ("diff --json slow cured", 0),
        ("check --max device-work=1h slow", 0),
        ("check --max device-work=1ms slow", 1),
        ("report missing", 2),
        ("report --html --json slow", 2),
        ("report --html slow cured", 2),
        ("report --nonsense slow", 2),
        ("report slow ./slow", 2),
        ("why slow --json", 2),
    ],
)
def test_each_command_says_the_same(unstall, on_linux, tmp_path, arguments, status):
    for name in ("slow", "cured"):
        archive = FIXTURES / "cured" / f"pipeline-handoff-{name}.tar.xz"
        unpack(archive, tmp_path / f"{name}.all")[0].rename(tmp_path / name)
    here, there = (
        command(*arguments.split(), cwd=tmp_path, status=status) for command in (unstall, on_linux)
    )
    assert here.stdout or here.stderr
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)
