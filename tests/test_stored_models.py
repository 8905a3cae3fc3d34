"""Models that earlier releases saved still open, whole. Never regenerate these fixtures.

Each archive holds a small model of every kind, fitted on generated or simulated data, and the
answers that each gave when it was saved. A default model or ranker of an older revision is fitted
again, and must then answer as a fresh fit of its data does.
"""

import json
import shutil
from pathlib import Path

import pytest

import settee
from settee import bundle


@pytest.mark.parametrize("version", range(1, bundle.FORMAT + 1))
def test_every_format_opens_and_answers_as_it_did(version, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / f"fixtures/models-format-{version}.zip", tmp_path)
    for name, then in json.loads((tmp_path / "answers.json").read_text()).items():
        rec = settee.load(tmp_path / name)
        assert {table: len(rec.data.table(table)) for table in then["rows"]} == then["rows"], name
        picks = rec.recommend(then["members"], k=None, hide_seen="none")
        scores = dict(zip(picks.items, picks.scores, strict=True))
        if "fitted again" in rec.notes[-1]:
            assert rec.model == "auto" or rec.ranker, name
            fresh = rec.refit(rec.data).recommend(then["members"], k=None, hide_seen="none")
            assert set(scores) == set(then["scores"]), name
            then["scores"] = dict(zip(fresh.items, fresh.scores, strict=True))
        assert scores == pytest.approx(then["scores"], rel=1e-3, abs=1e-4), name
