"""unstall fix and its --trial, with shell scripts for programs."""

import json
import os
import pty
import signal
import subprocess
import termios

import pytest
from harness import UNSTALL, unstall

# The programs play a part that depends on whether the cures are on.
CURED = '[ -n "$UNSTALL_CURES" ]'
COUNT = "echo >>runs; n=$(wc -l <runs); "


def cures(*options):
    return set(unstall("fix", *options, "printenv", "UNSTALL_CURES").stdout.strip().split(","))


def trial(folder, script, *options, status=0, **more):
    more.setdefault("input", None if "stdin" in more else "")
    return unstall(
        "fix",
        "--trial",
        "--runs",
        2,
        *options,
        "sh",
        "-c",
        script,
        cwd=folder,
        status=status,
        **more,
    )


def judged(folder, script, *options, status=0, **more):
    result = json.loads(trial(folder, script, "--json", *options, status=status, **more).stdout)
    assert result["results"] == {0: "same", 1: "changed", 3: "varies"}[status]
    return {
        each["name"]: each["results"] for each in result["compared"] if each["results"] != "same"
    }


@pytest.mark.parametrize("options", [[], ["--quiet"]])
def test_the_program_runs_once_and_keeps_its_streams_and_status(tmp_path, options):
    script = "echo >>runs; cat; echo error >&2; exit 7"
    env = {"TMPDIR": str(tmp_path)}
    result = unstall(
        "fix", *options, "sh", "-c", script, input="text", status=7, cwd=tmp_path, env=env
    )
    assert result.stdout == "text" and (tmp_path / "runs").read_text() == "\n"
    first, *closing = result.stderr.splitlines()
    assert first == "error" and len(closing) == (0 if options else 1)
    assert not list(tmp_path.glob("unstall-ledger*"))
    unstall("fix", *options, "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    assert "not found" in unstall("fix", *options, "./absent", status=127).stderr


@pytest.mark.parametrize("options, status", [([], 9), (["-q"], 9), (["--trial"], -signal.SIGTERM)])
def test_a_signal_reaches_the_program_and_ends_a_trial(tmp_path, options, status):
    os.mkfifo(tmp_path / "ready")
    script = "trap 'echo >>got; exit 9' TERM; echo >ready; while :; do sleep 0.01; done"
    process = subprocess.Popen([UNSTALL, "fix", *options, "sh", "-c", script], cwd=tmp_path)
    (tmp_path / "ready").read_text()
    process.terminate()
    assert process.wait(60) == status and (tmp_path / "got").read_text() == "\n"


def test_cures_are_chosen_by_name():
    listed = unstall("fix", "--help").stdout.partition("Cures for")[2].splitlines()
    rows = {line.split()[0]: "(opt-in)" in line for line in listed if line.startswith("  ")}
    assert (
        cures()
        == {name for name, opt_in in rows.items() if not opt_in}
        == cures("--only", "default")
    )
    assert cures("--except", "flush") == cures() - {"flush"}
    assert cures("--only", "flush,compile-once", "--except", "flush") == {"compile-once"}
    assert cures("--only", ",".join(rows)) == set(rows)


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "needs a program"),
        ("--only flsh true", '"flsh" is not a cure'),
        ("--except flush, true", '"" is not a cure'),
        ("--runs 2 true", "--runs needs --trial"),
        ("--json true", "--json needs --trial"),
        ("--trial --runs 0 true", "not a number"),
        ("--trial --runs 2x true", "not a number"),
        ("--trial ./absent", "can't run ./absent"),
        ("--trial --same absent true", "did not write it"),
        ("--trial --same stale true", "did not write it"),
        ("--trial --same . true", "not a plain file"),
    ],
)
def test_bad_usage_is_named(tmp_path, words, message):
    (tmp_path / "stale").touch()
    assert message in unstall("fix", *words.split(), status=2, cwd=tmp_path).stderr


def test_runs_are_interleaved(tmp_path):
    result = trial(tmp_path, f"{CURED}; printf $? >>order", "--runs", 4, "--json")
    assert (tmp_path / "order").read_text() == "10011001"
    result = json.loads(result.stdout)
    savings = [
        a - b for a, b in zip(result["plain"]["runs_ns"], result["cured"]["runs_ns"], strict=True)
    ]
    assert [result["saving_low_ns"], result["saving_high_ns"]] == [min(savings), max(savings)]
    assert len(savings) == 4 and result["command"] is None  # no cure did anything


@pytest.mark.parametrize(
    "script, status, differences",
    [
        ("echo out; echo error >&2; exit 5", 0, {}),
        (CURED, 1, {"exit status": "changed"}),
        (f"{CURED}; echo $?", 1, {"standard output": "changed"}),
        (f"{CURED}; echo $? >&2", 1, {"standard error": "changed"}),
        (f"head -c 3000000 /dev/zero; {CURED}; echo $?", 1, {"standard output": "changed"}),
        (f"{CURED}; echo $?; echo end >/dev/stdout", 1, {"standard output": "changed"}),
        (f"{CURED}; echo $? >&2; echo end >/dev/stderr", 1, {"standard error": "changed"}),
        (f'{CURED}; env -i sh -c "sleep 0.1; echo $?" &', 1, {"standard output": "changed"}),
        (COUNT + "echo $((n == 3))", 1, {"standard output": "changed"}),
        (COUNT + "echo sum 5 in $n ms", 3, {"standard output": "varies"}),
        (COUNT + f"{CURED}; echo sum $? in $n ms", 1, {"standard output": "changed"}),
        # The first two plain runs agree by chance.
        (COUNT + "echo $((n % 3))", 3, {"standard output": "varies"}),
        (COUNT + f"echo $n; {CURED}", 1, {"standard output": "varies", "exit status": "changed"}),
    ],
)
def test_what_varies_anyway_is_told_from_what_the_cures_changed(
    tmp_path, script, status, differences
):
    assert judged(tmp_path, script, status=status) == differences


@pytest.mark.parametrize(
    "script, status",
    [
        ("echo 1 >file", 0),
        (f"{CURED}; echo $? >file", 1),
        (f"{CURED} || echo 1 >file", 1),
        ("echo 1 >>file", 3),
        (f"echo >file; (sleep 0.1; {CURED}; echo $? >file) >/dev/null 2>&1 &", 1),
        ("rm -f file; env -i setsid nice sh -c 'sleep 0.02; echo 1 >file' >/dev/null 2>&1 &", 0),
    ],
)
def test_named_files_are_compared(tmp_path, script, status):
    assert set(judged(tmp_path, script, "--same", "file", status=status)) == (
        {"file"} if status else set()
    )


def test_a_process_that_is_left_running_is_named_and_nothing_is_vouched_for(tmp_path):
    result = trial(tmp_path, "sleep 100 & echo $! >>left", status=2)
    (pid,) = (tmp_path / "left").read_text().split()
    os.kill(int(pid), signal.SIGKILL)
    assert f"left a process running (pid {pid})" in result.stderr and not result.stdout


def test_an_orphan_is_reaped_while_the_program_runs(tmp_path):
    script = "pid=$(true & echo $!); while kill -0 $pid 2>/dev/null; do sleep 0.01; done"
    assert judged(tmp_path, script) == {}


def test_a_child_from_before_the_trial_is_not_waited_for():
    subprocess.run(
        ["bash", "-c", 'exec "$0" fix --trial true </dev/null > >(cat)', UNSTALL], check=True
    )


@pytest.mark.parametrize("name", ["WINCH", "HUP"])
def test_a_signal_that_would_be_ignored_does_not_end_a_trial(tmp_path, name):
    def as_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    assert judged(tmp_path, f"kill -{name} $PPID; sleep 0.05", preexec_fn=as_nohup) == {}


@pytest.mark.parametrize(
    "options, line",
    [
        ("", "Check that the program finds a GPU"),
        ("--only keep-memory", "all for CUDA"),
        ("--only flush", "all for OpenCL"),
        ("--except default", "No cure was chosen"),
    ],
)
def test_the_closing_line_says_why_no_call_was_seen(options, line):
    assert line in unstall("fix", *options.split(), "true").stderr


def test_every_run_gets_the_same_input(tmp_path):
    text = "".join(f"{number}\n" for number in range(50000))
    (tmp_path / "input").write_text(text)
    judged(tmp_path, "cat >>all", input=text)
    with open(tmp_path / "input") as file:
        judged(tmp_path, "cat >>all", stdin=file)
    assert (tmp_path / "all").read_text() == text * 8
    endless, kept_open = os.pipe()
    os.write(kept_open, b"line\n")
    judged(tmp_path, "read word; echo $word >>words", stdin=endless)
    assert (tmp_path / "words").read_text() == "line\n" * 4


def test_the_text_shows_a_difference_and_what_was_not_compared(tmp_path):
    text = trial(tmp_path, f"echo a; {CURED}; echo sum $?; exit 4", status=1).stdout
    for part in ("at line 2", "plain: sum 1", "cured: sum 0", "No file was", "(status: 4)"):
        assert part in text
    assert "Use:" not in text


def test_a_trial_says_when_it_had_no_input_or_no_driver():
    ours, theirs = pty.openpty()
    assert "input was empty" in unstall("fix", "--trial", "true", stdin=theirs).stdout
    os.close(theirs)
    os.close(ours)
    assert "input was empty" not in unstall("fix", "--trial", "true", input="").stdout
    result = unstall("fix", "--trial", "--json", "true", input="")
    assert json.loads(result.stdout)["saw_a_driver"] is False


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 50))
    subprocess.run([UNSTALL, "fix", "--trial", "true"], stderr=theirs, stdin=theirs, check=True)
    os.close(theirs)
    shown = b""
    while b"run 10 of 10" not in shown:
        shown += os.read(ours, 4096)
    assert b"run 1 of 10, plain" in shown
    assert max(map(len, shown.replace(b"\033[K", b"").split(b"\r"))) < 50
