"""The answers for the slow examples, from recordings that were made on real drivers."""

import functools

import pytest

from bench.truth.examples import FIXTURES
from tests.examples.answers import BY_NAME, Answers, Run


@pytest.fixture(scope="module")
def run_of():
    return functools.cache(lambda name: Run(BY_NAME[name].archive(FIXTURES)))


class TestKept(Answers):
    pass
