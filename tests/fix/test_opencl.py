"""The OpenCL cures, on real drivers."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from harness import built, opencl_env, report, unstall
from opencl_support import untraced


def fixed(command, env=None, **options):
    return unstall("fix", *command, env=env or opencl_env("pocl"), **options)


def case(*arguments):
    return [built("tests/fix/cases"), *arguments]


def helped(result, cure):
    match = re.search(rf"^unstall: {cure}: \D+([\d,]+) of ", result.stderr, re.MULTILINE)
    return int(match[1].replace(",", "")) if match else 0


def values(result):
    return [int(line.rpartition(": ")[2]) for line in result.stdout.splitlines()]


def small_device():
    return {**opencl_env("pocl"), "OPENCL_LAYERS": str(built("tests/fix/libsmall_device.so"))}


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNSTALL_SEEDS", "2"))))
def test_random_sequences_give_the_same_bytes_and_errors(seed):
    command = [built("tests/fix/random"), str(seed), "400"]
    plain = untraced(command, opencl_env("pocl"))
    result = fixed(command)
    assert result.stdout == plain
    assert plain.count("read ") > 100 and "WRONG" not in plain
    assert helped(result, "compile-once") and helped(result, "reuse-buffers")


def test_a_served_program_answers_as_a_built_one():
    untraced(case("questions"), opencl_env("pocl"))  # a log differs once PoCL has cached the build
    result = fixed(case("questions"))
    assert result.stdout == untraced(case("questions"), opencl_env("pocl"))
    assert helped(result, "compile-once") == 2


@pytest.mark.parametrize("runtime", ["pocl", "rusticl"])
def test_a_served_program_has_its_kernels_in_their_order(runtime):
    result = fixed(case("several_kernels"), opencl_env(runtime))
    assert result.stdout == untraced(case("several_kernels"), opencl_env(runtime))
    assert helped(result, "compile-once")


def test_no_options_are_not_taken_for_empty_ones():
    result = fixed(case("no_options"))
    assert result.stdout == untraced(case("no_options"), opencl_env("pocl"))
    assert helped(result, "compile-once")


@pytest.mark.parametrize(
    "line", ['#include "value.h"', "# /* a */ inc\\\nlude <value.h>", '%:import "value.h"']
)
def test_a_source_with_a_header_is_always_built(tmp_path, line):
    result = fixed(case("header", line), cwd=tmp_path)
    assert values(result) == [1] and not helped(result, "compile-once")


@pytest.mark.parametrize(
    "what", ["-w", "header", "-g", "-cl-kernel-arg-info", "callback", "one-of-two", "sub-device"]
)
def test_keeping_a_binary_is_offered_only_where_it_acts(tmp_path, what):
    (tmp_path / "value.h").touch()
    command, acts = case("rebuilds_with", what), what == "-w"
    env = {**opencl_env("pocl"), "POCL_DEVICES": "pthread pthread"}
    assert bool(helped(fixed(command, env, cwd=tmp_path), "compile-once")) == acts
    unstall("record", "-o", "out", *command, env=env, cwd=tmp_path)
    first = report(tmp_path / "out")["remedies"][0]
    assert (first["id"], first["automatic"]) == ("compile-once", acts)


@pytest.mark.parametrize("setting", ["set", "unset"])
def test_binaries_that_would_share_a_temporary_folder_are_not_served(setting):
    env = {**opencl_env("pocl"), "POCL_KERNEL_CACHE": "0"}
    result = fixed(case("rebuilds_in_threads", setting), env)
    assert values(result) == [0] and not helped(result, "compile-once")


@pytest.mark.skipif("UNSTALL_POCL7" not in os.environ, reason="UNSTALL_POCL7 names no PoCL 7")
def test_on_pocl_7_a_program_keeps_its_own_variables(tmp_path):
    vendor = Path(os.environ["UNSTALL_POCL7"]) / "etc/OpenCL/vendors/pocl.icd"
    env = {"OCL_ICD_VENDORS": str(vendor), "POCL_CACHE_DIR": str(tmp_path / "cache")}
    assert values(fixed(case("own_variable"), env)) == [3] * 5
    assert helped(fixed(case("rebuilds_with", "-w"), env), "compile-once")
    unstall("record", "-o", tmp_path / "out", *case("own_variable"), env=env)
    assert not any(
        each["id"] == "compile-once" and each["automatic"]
        for each in report(tmp_path / "out")["remedies"]
    )


def test_kept_buffers_give_way_when_memory_runs_out():
    assert values(fixed(case("out_of_memory"), small_device())) == [512 * 1024, 0, -4]


def test_held_memory_is_capped_and_given_back():
    held, *rest = values(fixed(case("held_memory"), small_device()))
    assert 0 < held <= 1024
    assert rest == [0, 0, -38, 0]  # when unused; a release; a second one; with the context


def test_a_context_that_only_its_queue_holds_keeps_buffers_as_long():
    result = fixed(case("only_queue_held"), small_device())
    assert (helped(result, "reuse-buffers"), values(result)) == (2, [1024, 0])


def test_on_a_cpu_the_first_blocks_that_malloc_maps_are_not_kept():
    for kib, env, reused in [
        (256, None, 2),
        (64, None, 4),
        (40960, None, 4),
        (256, small_device(), 4),
    ]:
        assert helped(fixed(case("three_pairs", str(kib)), env), "reuse-buffers") == reused


def test_a_destructor_runs_on_time():
    assert values(fixed(case("destructor"))) == [1]


def test_reuse_stops_when_no_size_comes_twice():
    assert "reuse-buffers: switched itself off" in fixed(case("no_size_twice")).stderr
    assert "switched itself off" in fixed(case("no_size_twice", "large"), small_device()).stderr


def reuse_remedy(tmp_path, command, env=None):
    unstall("record", "-o", tmp_path / "out", *command, env=env or opencl_env("pocl"))
    remedies = report(tmp_path / "out")["remedies"]
    return next(each for each in remedies if each["id"] == "reuse-memory")


SEEN_ENDS = ["nothing", "event", "two-events"]
UNSEEN_ENDS = ["poll", "other-queue", "out-of-order", "upload"]


@pytest.mark.parametrize(
    "what", [*SEEN_ENDS, *UNSEEN_ENDS, "context", "sub-buffer", "destructor", "large"]
)
def test_reuse_is_offered_only_where_it_acts(tmp_path, what):
    command, acts = case("buffer_each_step", what), what in SEEN_ENDS
    env = {**opencl_env("pocl"), "POCL_MEMORY_LIMIT": "1"}  # GiB
    assert bool(helped(fixed(command, env), "reuse-buffers")) == acts
    assert reuse_remedy(tmp_path, command, env)["automatic"] == acts


@pytest.mark.parametrize(
    "name, what, faults",
    [
        ("buffer_each_step", "nothing", True),
        ("buffer_each_step", "argument", True),
        ("copy_each_step", "", False),
    ],
)
def test_page_faults_are_named_where_they_slow_the_loop(tmp_path, name, what, faults):
    title = reuse_remedy(tmp_path, case(name, what))["title"]
    assert (title == "Keep buffers instead of making new ones") == faults


@pytest.mark.parametrize(
    "wait, reused",
    [("finish", 1), ("event", 1), ("read", 1)]
    + [
        (wait, 0)
        for wait in ("other finish", "earlier event", "out-of-order read", "write", "none")
    ],
)
def test_a_buffer_is_reused_only_once_its_commands_have_ended(wait, reused):
    assert helped(fixed(case("reuse_after", wait)), "reuse-buffers") == reused


def test_work_runs_while_the_host_is_away():
    env = opencl_env("rusticl")
    assert values(fixed(["--except", "flush", *case("goes_away", "50")], env)) == [0]
    assert values(fixed(case("goes_away", "60000"), env)) == [1]
    assert values(fixed(["--except", "flush", *case("goes_away_briefly")], env)) == [0]
    assert values(fixed(case("goes_away_briefly"), env)) == [1]


def test_flushing_stops_on_a_driver_that_holds_nothing_back():
    assert re.search("flush: .*switched itself off", fixed(case("goes_away_often")).stderr)


def test_a_forked_child_ends_by_itself():
    result = fixed(case("forks"))
    assert values(result) == [7] and helped(result, "reuse-buffers") == 1


def test_the_cures_get_in_through_a_loader_without_layers():
    loader = str(built("tests/bin/libopencl_plain_loader.so"))
    vendor = Path(opencl_env("pocl")["OCL_ICD_VENDORS"]).read_text().strip()
    env = {"OCL_ICD_FILENAMES": vendor, "OCL_ICD_VENDORS": "/none", "UNSTALL_OPENCL_LOADER": loader}
    result = unstall(
        "fix", "--trial", "--runs", 1, "--json", built("tests/bin/opencl-dlopen"), loader, env=env
    )
    assert {cure["name"]: cure["seen"] for cure in json.loads(result.stdout)["cures"]}[
        "reuse-buffers"
    ] == 1


def test_the_cures_get_in_beside_a_library_that_wraps_dlopen():
    preload = f"LD_PRELOAD={built('tests/fix/libwrapped_dlopen.so')}"
    assert helped(fixed(["env", preload, *case("reuse_after", "finish")]), "reuse-buffers") == 1


def test_a_trial_that_shows_a_saving_gives_the_command():
    script = '"$0" forks; [ -n "$UNSTALL_CURES" ] || sleep 0.3'
    options = ["--except", "flush", "sh", "-c", script, *case()]

    def trial_of(runs):
        return json.loads(fixed(["--trial", "--runs", runs, "--json", *options], input="").stdout)

    trial, expected = trial_of(2), shlex.join(["unstall", "fix", *map(str, options)])
    assert trial["command"] == (expected if trial["saving_low_ns"] > 0 else None)
    assert trial["saw_a_driver"] and trial_of(1)["command"] is None
    options[4] += "; exit 1"
    trial = trial_of(2)
    assert trial["program_failed"] and trial["command"] is None
