"""unstall run and record as a wrapper: the program must not be able to tell, nor lose anything."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, UNSTALL, built, opencl_env, report, unstall

from tests.probe.recordings import Recording, subject

NOBODY = 65534

COUNTS_SIGNALS = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
print(flush=True)
wanted = [int(sys.argv[1])]
sys.exit(sum(bool(signal.sigtimedwait(wanted, patience)) for patience in (30, 0.5)))
"""


def test_the_program_keeps_its_streams_arguments_and_status(tmp_path):
    script = 'cat; echo "$1"; echo trouble >&2; exit 42'
    result = unstall("run", "sh", "-c", script, "sh", "-o", input="in\n", status=42, cwd=tmp_path)
    assert result.stdout == "in\n-o\n" and result.stderr.startswith("trouble\n")


def test_the_program_inherits_descriptors_and_signal_settings_and_nothing_more(tmp_path):
    def settings():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for command in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
        plain = subprocess.run(command, capture_output=True, text=True, preexec_fn=settings)
        assert unstall("run", *command, cwd=tmp_path, preexec_fn=settings).stdout == plain.stdout


def test_death_by_a_signal_is_passed_up_as_that(tmp_path):
    unstall("run", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM, cwd=tmp_path)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize(
    "number",
    [
        signal.SIGINT,
        signal.SIGTERM,
        signal.SIGABRT,
        signal.SIGPIPE,
        signal.SIGWINCH,
        signal.SIGRTMIN,
    ],
)
def test_a_signal_to_the_launcher_or_its_group_arrives_once(tmp_path, send, number):
    command = [UNSTALL, "record", sys.executable, "-c", COUNTS_SIGNALS, str(int(number))]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, cwd=tmp_path, start_new_session=True
    ) as process:
        process.stdout.readline()
        send(process.pid, number)
        assert process.wait(60) == 1


def test_a_queued_signal_keeps_its_value(tmp_path):
    script = """
import ctypes, os, signal, sys
libc, info = ctypes.CDLL(None), (ctypes.c_int * 32)()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
libc.sigqueue(os.getppid(), signal.SIGRTMIN, 7)
libc.sigwaitinfo((ctypes.c_uint64 * 16)(1 << signal.SIGRTMIN - 1), info)
sys.exit(info[6])  # si_value
"""
    unstall("record", sys.executable, "-c", script, status=7, cwd=tmp_path)


def test_a_closed_standard_error_does_not_change_the_status(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([UNSTALL, "run", "sh", "-c", "exit 3"], stderr=writing, cwd=tmp_path)
    os.close(writing)
    assert result.returncode == 3


def test_a_program_with_no_gpu_call_gets_a_message_and_leaves_no_litter(tmp_path):
    assert "true made no CUDA or OpenCL call" in unstall("run", "true", cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
    unstall("run", "-o", tmp_path / "asked", "true")
    result = report(tmp_path / "asked")
    assert result["call_count"] == 0
    assert "holds no CUDA or OpenCL call" in result["warnings"][0]


@pytest.mark.parametrize(
    ("program", "status", "words"),
    [
        ("absent", 127, "absent was not found on the PATH"),
        ("./absent", 127, "./absent was not found. Check the path"),
        ("my-script", 127, "write ./my-script"),
        ("./my-script", 127, "its interpreter was not found"),
        ("./data", 126, "Permission denied"),
    ],
)
def test_a_program_that_cannot_start_is_explained(tmp_path, program, status, words):
    (tmp_path / "data").write_text("")
    (tmp_path / "my-script").write_text("#!/absent/interpreter\n")
    (tmp_path / "my-script").chmod(0o755)
    variables = {"PATH": "/usr/bin:/bin"}
    result = unstall("run", "-o", "out", program, status=status, cwd=tmp_path, env=variables)
    assert words in result.stderr and not (tmp_path / "out").exists()


def test_nothing_is_ever_overwritten(tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    unstall("record", "-o", tmp_path / "recording", "true")
    (tmp_path / "file").write_text("precious")
    before = contents()
    for output in tmp_path / "recording", tmp_path / "file", tmp_path:
        result = unstall("run", "-o", output, "echo", "ran", status=2)
        assert f"{output} exists already" in result.stderr and not result.stdout
    assert contents() == before


def test_an_empty_folder_may_be_used_and_default_names_count_up(tmp_path):
    (tmp_path / "empty").mkdir()
    unstall("record", "-o", tmp_path / "empty", subject(), "launches", 1)
    for name in "subject.unstall", "subject-2.unstall":
        assert name in unstall("record", subject(), "launches", 1, cwd=tmp_path).stderr
        assert len(Recording(tmp_path / name).calls()) == 1


def test_the_program_runs_even_if_the_folder_cannot_be_made():
    result = unstall("run", "-o", "/proc/recording", "sh", "-c", "echo ran; exit 5", status=5)
    assert result.stdout == "ran\n" and "can't record into /proc/recording" in result.stderr


def test_the_program_runs_even_if_the_folder_goes_away(tmp_path):
    script = f"rm -r out; {subject()} arguments"
    result = unstall("run", "-o", "out", "sh", "-c", script, cwd=tmp_path)
    assert result.stdout == "ran 1, errno kept\n"


def test_the_ranks_of_one_job_share_a_folder_and_another_job_does_not(tmp_path):
    def start(job, rank):
        variables = {**os.environ, "PMIX_NAMESPACE": job, "PMIX_RANK": str(rank)}
        command = [UNSTALL, "record", "-o", tmp_path / "job", subject(), "launches", "2"]
        return subprocess.Popen(command, env=variables)

    assert [rank.wait() for rank in [start("one", rank) for rank in range(3)]] == [0, 0, 0]
    assert start("two", 3).wait() == start("one", 0).wait() == 2
    recording = Recording(tmp_path / "job")
    assert sorted(process.rank for process in recording.items["process"]) == [0, 1, 2]
    assert len(recording.calls()) == 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "needs a program"),
        (["--delay", "soon", "true"], "--delay"),
        (["--duration", "0", "true"], "would record nothing"),
        (["--max-size", "1", "true"], "--max-size"),
        (["--heavy", "true"], "unknown option --heavy"),
        (["-o"], "needs a value"),
    ],
)
def test_bad_usage(tmp_path, options, words):
    assert words in unstall("run", *options, status=2, cwd=tmp_path).stderr


def test_a_copied_tree_works_for_an_ordinary_user():
    # Other users can't enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        tree.chmod(0o777)
        shutil.copytree(subject().parent, tree / "program")
        shutil.copytree(BUILD / "lib/unstall", tree / "lib/unstall", symlinks=True)
        (tree / "bin").mkdir()
        shutil.copy(UNSTALL, tree / "bin")
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        command = [tree / "bin/unstall", "run", "program/subject", "hand_off"]
        result = subprocess.run(command, cwd=tree, capture_output=True, text=True, **user)
        assert result.returncode == 0 and "subject.c:" in result.stderr, result.stderr


def test_a_background_process_that_has_yet_to_call_keeps_its_recording(tmp_path):
    program = built("examples/pipeline-handoff/slow-opencl")
    for name in "started", "go", "done":
        os.mkfifo(tmp_path / name)
    script = '(echo >started; read _ <go; "$0"; echo >done) >/dev/null 2>&1 & read _ <started'
    result = unstall("run", "sh", "-c", script, program, cwd=tmp_path, env=opencl_env("pocl"))
    (tmp_path / "go").write_text("\n")
    (tmp_path / "done").read_text()
    assert "in the background" in result.stderr and "made no" not in result.stderr
    assert report(tmp_path / "sh.unstall")["call_count"]


@pytest.mark.parametrize(
    ("action", "words"), [("mv run moved", "moved to"), ("rm -r run", "removed")]
)
def test_a_folder_that_goes_away_is_named_as_the_cause(tmp_path, action, words):
    program = built("examples/pipeline-handoff/slow-opencl")
    command = ["run", "-o", "run", "sh", "-c", f'{action}; "$0"', program]
    text = unstall(*command, cwd=tmp_path, env=opencl_env("pocl")).stderr
    assert f"run was {words}" in text and "made no" not in text


def test_a_folder_that_moves_late_is_reported_on_where_it_is(tmp_path):
    program = built("examples/pipeline-handoff/slow-opencl")
    command = ["run", "-o", "run", "sh", "-c", '"$0"; mv run moved; "$0"', program]
    text = unstall(*command, cwd=tmp_path, env=opencl_env("pocl")).stderr
    assert "later calls may be missing" in " ".join(text.split())
    assert report(tmp_path / "moved")["call_count"]
    assert (
        "moved while" in unstall("check", "--max", "pinning=0", tmp_path / "moved", status=2).stderr
    )


def test_a_colon_in_the_install_path_is_named_as_the_cause(tmp_path):
    place = tmp_path / "unstall:1"
    shutil.copytree(BUILD / "lib" / "unstall", place / "lib" / "unstall")
    (place / "bin").mkdir()
    command = [shutil.copy(UNSTALL, place / "bin"), "run", "printenv", "OPENCL_LAYERS"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "has a colon" in result.stderr and "made no" not in result.stderr
    assert not result.stdout
