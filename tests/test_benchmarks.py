import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness import within


@pytest.mark.parametrize(
    ("theirs", "agrees"),
    [([1, 2], True), ([1, np.nan, 3], True), ([1, 2, 3.1], False), ([np.nan], False), ([], False)],
)
def test_answers_agree_only_where_something_was_compared(theirs, agrees):
    assert within(0.01)(np.array([1.0, 2, 3]), np.array(theirs))[0] is agrees


def test_a_missing_answer_of_ours_is_a_difference():
    assert not within(0.01)(np.array([np.nan]), np.array([1.0]))[0]


@pytest.mark.slow
def test_a_row_without_peers_runs_to_its_table():
    command = [sys.executable, "-m", "benchmarks", "fit-default", "--shapes", "5x20"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].startswith("| fit-default")
