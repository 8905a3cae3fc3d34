import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import settee
from settee.cli import main
from settee.data import build
from settee.data.generated import generate

PUBLIC_DATA = Path(os.environ.get("SETTEE_DATA", Path(__file__).parents[2] / "shared" / "data"))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public():
    """The folder of a public data set, by name. The test is skipped where it is missing."""

    def folder(name):
        if not (PUBLIC_DATA / name).is_dir():
            pytest.skip(f"{name} is not here; SETTEE_DATA names the folder of public data sets")
        return PUBLIC_DATA / name

    return folder


@pytest.fixture(scope="session")
def films():
    """Generated ratings: people "1" to "300", items "1" to "400"."""
    return build(generate())


@pytest.fixture(scope="session")
def fit_films(films):
    """`films` under a model, fitted once for all tests."""
    return cache(lambda model: settee.fit(films, model=model))


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs `settee ARGUMENTS...` in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run
