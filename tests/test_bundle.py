import json
import random
import subprocess
import sys

import numpy as np
import pytest

import settee
from settee import SetteeError, bundle

TRIO = ["1", "2", "3"]


@pytest.fixture(scope="module")
def rec(films):
    return settee.fit(films)


@pytest.fixture
def saved(rec, tmp_path):
    rec.save(tmp_path / "films.settee")
    return tmp_path / "films.settee"


@pytest.mark.parametrize(
    "model",
    [
        "auto",
        "popular",
        "als",
        "biased-mf",
        "ease",
        "item-knn",
        "user-knn",
        "user-knn:neighbours=fixed",
    ],
)
def test_a_loaded_model_gives_the_same_answers(films, model, tmp_path):
    fitted = settee.fit(films, model=model)
    fitted.save(tmp_path / "m")
    loaded = settee.load(tmp_path / "m")
    options = {"guests": {"Dee": {"1": 5, "2": 1}}, "strategy": "least-misery"}
    assert (
        loaded.recommend(TRIO, **options).to_dict() == fitted.recommend(TRIO, **options).to_dict()
    )
    assert loaded.data.table("ratings").equals(films.table("ratings"))


def test_parts_that_were_shared_are_loaded_once(rec, saved):
    """Otherwise the service would extend the model twice after each write."""
    assert rec.rating_predictor is rec.scorer
    loaded = settee.load(saved)
    assert loaded.rating_predictor is loaded.scorer


def test_a_bundle_is_arrays_and_a_manifest_and_is_memory_mapped(saved):
    arrays = sorted(saved.glob("*.npy"))
    assert set(saved.iterdir()) == {*arrays, saved / "manifest.json"}
    assert all(np.load(file, allow_pickle=False).dtype != object for file in arrays)
    assert isinstance(settee.load(saved).data.ratings.item.base, np.memmap)


@pytest.mark.parametrize("damage", ["delete", "truncate", "empty", "flip"])
def test_damage_to_any_file_is_a_clear_error(saved, damage):
    for file in sorted(saved.iterdir()):
        whole = file.read_bytes()
        middle = (
            len(whole) // 2 + whole[len(whole) // 2 :].index(b'"') + 1
            if file.suffix == ".json"
            else len(whole) - 1
        )
        flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
        file.write_bytes({"truncate": whole[:-3], "flip": flipped}.get(damage, b""))
        if damage == "delete":
            file.unlink()
        with pytest.raises(SetteeError, match="damaged"):
            settee.load(saved)
        file.write_bytes(whole)


def test_a_newer_format_asks_for_an_upgrade(saved):
    manifest = json.loads((saved / "manifest.json").read_text())
    (saved / "manifest.json").write_text(json.dumps({**manifest, "format": bundle.FORMAT + 1}))
    with pytest.raises(SetteeError, match="newer Settee"):
        settee.load(saved)


def test_mangled_manifests_raise_only_settee_errors(saved):
    whole = (saved / "manifest.json").read_text()
    rng = random.Random(0)
    pieces = ["{", "}", "[" * 5000, "null", '"', "1e999", '"../x.npy"', ""]
    for _ in range(200):
        start = rng.randrange(whole.index('"model"'), len(whole))
        text = whole[:start] + rng.choice(pieces) + whole[start + 40 :]
        (saved / "manifest.json").write_text(text)
        with pytest.raises(SetteeError):
            settee.load(saved)


def test_saving_over_a_loaded_model_replaces_it(films, saved):
    loaded = settee.load(saved)
    before = loaded.recommend(TRIO).items
    settee.fit(films, model="popular").save(saved)
    assert settee.load(saved).model == "popular"
    assert loaded.recommend(TRIO).items == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_managers_cache_does_not_stop_a_save(rec, saved):
    (saved / ".DS_Store").write_bytes(b"Bud1")
    rec.save(saved)
    assert settee.load(saved).recommend(TRIO).items == rec.recommend(TRIO).items


def test_other_peoples_files_are_never_replaced(rec, saved):
    (saved / "notes.txt").write_text("mine")
    for target in (saved, saved / "notes.txt", saved.parent):
        with pytest.raises(SetteeError, match="did not write"):
            rec.save(target)
    assert (saved / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "mishap",
    [
        "numpy.save = lambda *a, **k: os.kill(os.getpid(), signal.SIGKILL)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))",  # as a full disk would
    ],
)
def test_a_failed_save_leaves_the_earlier_model_whole(rec, saved, mishap):
    script = (
        "import os, resource, signal, sys, numpy, settee\n"
        f"rec = settee.load(sys.argv[1]).using('merged')\n{mishap}\nprint(flush=True)\n"
        "rec.save(sys.argv[1])"
    )
    run = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, check=False)
    assert (run.stdout, bool(run.returncode)) == (b"\n", True)
    assert settee.load(saved).recommend(TRIO).to_dict() == rec.recommend(TRIO).to_dict()


def test_a_saved_default_model_answers_without_numba(saved):
    script = (
        "import sys; from settee.cli import main\n"
        "assert main(['recommend', sys.argv[1], '--members', '1,2,3']) == 0\n"
        "print(sorted({'numba', 'scipy.linalg', 'pydantic'} & sys.modules.keys()))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, saved], text=True)
    assert output.splitlines()[-1] == "[]"
