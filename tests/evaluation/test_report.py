import json
import shlex
import shutil
from dataclasses import dataclass
from html.parser import HTMLParser

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import settee
from settee.data.generated import generate
from settee.evaluation.findings import Figure, Findings, Metric, Section
from tests.evaluation.fakes import Fixed
from tests.service.tools import needs

NAME = "_<script>alert(1)</script> $\\oops$ 映画"


@dataclass(frozen=True)
class Given:
    """A protocol of the caller's own, with its results ready."""

    def run(self, data, study):
        rows = {
            "contender": [NAME] * 4 + ["plain"] * 4,
            "group": list("abcd") * 2,
            "size": [2, 2, 3, 3] * 2,
            "history": [0, 24, 25, 400] * 2,
            "score": [0.2, 0.4, 0.6, 0.8, 0.3, 0.2, 0.5, None],
            "fair": 0.5,
        }
        figure = Figure(NAME, lambda axes: axes.set_title(NAME))
        return Findings(
            per_group=pl.DataFrame(rows),
            metrics=[Metric("score", "Score", NAME), Metric("fair", "Fair", "")],
            brief=["fair"],
            summary=NAME,
            fairness="fair",
            history_breaks=(0, 25, 301),
            sections=[Section(NAME, NAME, pl.DataFrame({NAME: [NAME]}), [figure])],
            advice=[NAME],
            notes=[NAME],
        )


@pytest.fixture(scope="module")
def report(films):
    return settee.evaluate(films, Given())


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.drawn = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, text):
        if self.tags[-1:] == ["text"]:
            self.drawn.append(text.strip())


def test_frames_and_json(report):
    assert report.to_frame()["contender", "score"].rows() == [
        (NAME, 0.5),
        ("plain", pytest.approx(1 / 3)),
    ]
    assert report.by("history").filter(contender=NAME)["history", "groups", "score"].rows() == [
        ("0 to 24", 2, pytest.approx(0.3)),
        ("25 to 300", 1, 0.6),
        ("301 to 400", 1, 0.8),
    ]
    assert report.by("size", "fair")["size"].to_list() == ["2", "2", "3", "3"]
    assert "lead over plain is within the noise" in report.advice[0]
    assert (
        json.loads(json.dumps(report.to_dict(), allow_nan=False))["leaderboard"][0]["score"] == 0.5
    )
    with pytest.raises(settee.SetteeError, match="Did you mean 'plain'"):
        report.compare("plane")


def test_the_page_stands_alone_and_text_stays_text(report):
    page = Page(report.to_html())
    assert page.tags.count("svg") == 4
    assert "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert (
        "".join("".join(page.drawn).split()).count(NAME.replace(" ", "")) == 4
    )  # legends, a title


def test_it_replaces_only_its_own_unedited_page(films, report, tmp_path):
    path = tmp_path / "report.html"
    report.write_html(path)
    report.write_html(path)
    edited = path.read_bytes().replace(b"Leaderboard", b"My own notes")
    path.write_bytes(edited)
    model = Fixed()
    for target in (path, tmp_path, path / "inside.html"):
        with pytest.raises(settee.SetteeError, match=r"in the way|Cannot write"):
            settee.evaluate(films, models=model, report=target)
    assert not model.fits
    assert path.read_bytes() == edited
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture
def ratings(tmp_path):
    generate()["ratings"].write_csv(tmp_path / "my ratings.csv")
    return tmp_path / "my ratings.csv"


def test_the_bare_command_compares_the_default_with_popularity(cli, ratings, tmp_path):
    run = cli("evaluate", ratings, "--report", tmp_path / "report.html")
    assert run.status == 0, run.err
    assert "auto has the best NDCG@10, and its lead is beyond the noise." in run.out
    assert "Skipped" in run.err
    assert "Skipped" not in run.out
    assert "Accuracy against fairness" in (tmp_path / "report.html").read_text()


def test_the_reported_command_runs_it_again(cli, ratings):
    options = "--model ease --strategy borda --strategy fairness:turns=cyclic,ties=first,average"
    options += (
        " --groups similar:size=2,count=20,random:count=20 --split time -k 5 --seed 7 --scale 0,5"
    )
    first = cli("evaluate", ratings, *options.split(), "--json").json
    assert len(first["leaderboard"]) == 4
    assert cli(*shlex.split(first["command"])[1:], "--json").json == first


def test_a_saved_model_is_fitted_again_and_groups_are_listed_on_request(cli, films, tmp_path):
    settee.fit(films, model="ease").save(tmp_path / "model")
    found = cli("evaluate", tmp_path / "model", "--groups", "random:count=9", "--per-group").json
    assert [row["contender"] for row in found["per_group"]] == ["ease"] * 9 + ["popular"] * 9 + [
        "trending"
    ] * 9


def test_groups_may_be_a_file(cli, ratings, tmp_path):
    (tmp_path / "homes.csv").write_text("group,person\nhome,1\nhome,2\n")
    options = [ratings, "--groups", tmp_path / "homes.csv", "--model", "popular", "--per-group"]
    first = cli("evaluate", *options).json
    assert first["per_group"][0]["group"] == "home"
    assert cli(*shlex.split(first["command"])[1:], "--per-group").json == first


def test_latex_marks_the_best_and_keeps_text_as_text(report):
    lines = report.to_latex().splitlines()
    name = r"\_\textless{}script\textgreater{}alert(1)\textless{}/script\textgreater{} "
    name += r"\$\textbackslash{}oops\$ 映画"
    assert lines[lines.index(r"\midrule") - 1 :][:4] == [
        r"& Score & Fair \\",
        r"\midrule",
        rf"{name} & $\mathbf{{0.500}}_{{\pm 0.411}}$ & $\mathbf{{0.500}}_{{\pm 0.000}}$ \\",
        r"plain & $0.333_{\pm 0.379}$ & $\mathbf{0.500}_{\pm 0.000}$ \\",
    ]
    assert "Score" not in report.to_latex("fair")


@pytest.fixture
def browser():
    chromium = shutil.which("chromium")
    needs(chromium, "chromium is not on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.mark.slow
def test_the_page_is_legible_on_a_phone_and_whole_on_a_desktop(films, browser):
    models = "auto,user-knn:similarity=pearson,neighbours=fixed"
    strategies = "average,satisfaction-weighted:by=share"
    report = settee.evaluate(films, models=models, strategies=strategies, groups="random:count=30")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_content(report.to_html())
    sizes = "texts => texts.map(t => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
    upright = [size for size in page.eval_on_selector_all("svg text", sizes) if size > 0.01]
    assert min(upright) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.eval_on_selector(".scroll", "board => board.scrollWidth - board.clientWidth") == 0
    assert "Settee's default model" in page.inner_text("main")
