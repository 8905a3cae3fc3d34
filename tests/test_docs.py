"""Every `python` block, and every `$ settee` line of a `console` block, runs as written."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

from settee.cli import main
from settee.ingest.sources import SOURCES
from settee.models import FEATURES, MODELS
from settee.strategies import STRATEGIES

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="session")
def samples(films, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(ROOT / "examples" / "data", folder, dirs_exist_ok=True)
    (folder / "films").mkdir()
    for name in ("ratings", "items"):
        films.table(name).write_csv(folder / "films" / f"{name}.csv")
    assert main(["simulate", "--homes", "30", "--days", "28", "--out", str(folder / "panel")]) == 0
    return folder


@pytest.fixture
def sandbox(samples, tmp_path, monkeypatch):
    """A copy of the samples to work in. What an example registers is forgotten afterwards."""
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "work"))
    for registry in (FEATURES, MODELS, STRATEGIES):
        monkeypatch.setattr(registry, "_classes", dict(registry))
    sources = list(SOURCES)
    monkeypatch.setitem(sys.modules, "example", ModuleType("example"))
    yield vars(sys.modules["example"])
    SOURCES[:] = sources


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, sandbox, cli):
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), sandbox)
            continue
        for command in re.findall(r"^\$ settee (.*)", code.replace("\\\n", ""), re.MULTILINE):
            run = cli(*shlex.split(command, comments=True))
            assert run.status == 0, f"{command}\n{run.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_notebook_runs(sandbox):
    cells = json.loads((ROOT / "examples" / "tour.ipynb").read_text("utf-8"))["cells"]
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), sandbox)
    assert len(sandbox["picks"].items) > 0
