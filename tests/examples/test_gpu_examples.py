"""The answers for the slow examples, recorded now on this machine's GPU as an ordinary user."""

import functools

import pytest

from bench.subject.programs import GPU_DRIVERS
from bench.truth import examples
from tests.examples.answers import BY_NAME, Answers, Run


@pytest.fixture(scope="module")
def run_of(tmp_path_factory):
    data = tmp_path_factory.mktemp("examples")

    @functools.cache
    def record(name):
        example = BY_NAME[name]
        if example.driver not in GPU_DRIVERS or not example.can_run_here():
            pytest.skip(f"{name} was not built, or is not for the GPU")
        examples.record(example, data)
        return Run(example.archive(data))

    return record


class TestFresh(Answers):
    pass
