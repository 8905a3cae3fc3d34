from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import settee
from settee.data import build, extend
from settee.datasets.simulation import simulate
from settee.evaluation.protocols.tv.protocol import TVProtocol
from settee.evaluation.protocols.tv.results import PIPELINES, TVResults
from settee.evaluation.protocols.tv.split import LogSplit, paper_ratings
from settee.viewing import Schedule, derive_ratings
from tests.cluster import cluster
from tests.viewing.logs import at, contents, shares, tables

NAMES = ["GP"] + [
    name for f in ("Min", "Max", "Avg") for name in (f"CF-{f}", f"CF-{f}/G", f"{f}-CF", f"{f}/G-CF")
]


@pytest.fixture(scope="module")
def panel():
    return simulate(10, 15, seed=2)


@pytest.fixture(scope="module")
def data(panel):
    return build(derive_ratings(panel))


@pytest.fixture(scope="module")
def report(data):
    return settee.evaluate(data, "tv", models="popular")


def precisions(report):
    return dict(report.leaderboard.select("contender", "precision").rows())


def test_other_protocols_point_to_this_one_where_there_is_a_guide(data):
    assert "air most often" in settee.evaluate(data, "choice", models="habit").notes[-1]


def test_changing_the_future_changes_nothing_that_is_learned(panel, data):
    split = LogSplit.of(data, 0.2)
    views, guide = panel["views"], panel["guide"]
    is_later = pl.col("start").to_physical() >= split.moment
    assert views.select(is_later.mean()).item() == pytest.approx(0.2, abs=0.01)
    runs_over = pl.col("end").to_physical() > split.moment
    changed = {
        "views": pl.concat(
            [
                views.remove(is_later).with_columns(
                    pl.col("end") + pl.duration(hours=runs_over.cast(int))
                ),
                views.filter(is_later).with_columns(
                    household=pl.lit("new"), channel=pl.lit("Alder")
                ),
                views.filter(is_later).with_columns(person="A stranger at " + pl.col("household")),
            ]
        ),
        "guide": guide.with_columns(
            pl.when(is_later).then("A new " + pl.col("series")).otherwise("series").alias("series")
        ),
    }
    other = build(derive_ratings(replace(panel, frames={**panel.frames, **changed})))
    assert shares(other, "history") != shares(data, "history")
    assert contents(LogSplit.at(other, split.moment).past) == contents(split.past)
    assert split.past.occasions.time.max() < split.moment


@pytest.mark.parametrize(
    ("rating", "ferry", "film", "together"),
    [("share", 2 / 4, 1, 1 / 4), ("damped", 2 / 9, 1 / 6, 1 / 9), ("count", 2 / 3, 1 / 3, 1 / 3)],
)
def test_the_papers_profiles_hold_only_what_was_watched_alone(rating, ferry, film, together):
    """Of four episodes, Ada sees one with Bo and two alone. She also sees a film."""
    guide = [("One", 60 * n, 60 * n + 30, None, "Ferry") for n in range(4)]
    guide += [("One", 240, 270, None, "Film")]
    views = [("Ada", 60 * n, 60 * n + 30, "h", "One") for n in (0, 1, 2, 4)]
    views += [("Bo", 0, 30, "h", "One")]
    alone = paper_ratings(build(derive_ratings(tables(views=views, guide=guide))), rating)
    expected = {("Ada", "Ferry"): ferry, ("Ada", "Film"): film}
    assert shares(alone) == pytest.approx(expected, abs=1e-5)
    assert shares(alone, "history") == pytest.approx({("Ada+Bo", "Ferry"): together}, abs=1e-5)


def test_a_study_worked_out_on_paper():
    """Ten evenings of Ferry against Quiz. The pair turn to Quiz on the last, after the split."""
    days = [day * 1440 for day in range(10)]
    shows = {"One": "Ferry", "Two": "Quiz"}
    guide = [(channel, day, day + 30, None, shows[channel]) for day in days for channel in shows]
    tuned = ["Two", *["One"] * 8, "Two"]
    views = [
        (person, day, day + 30, "h", channel)
        for day, channel in zip(days, tuned, strict=True)
        for person in ("Ada", "Bo")
    ]
    views += [("Ada", day, day + 30, "h", "Two") for day in days[1:3]]
    data = build(derive_ratings(tables(views=views, guide=guide)))
    split = LogSplit.of(data, 0.2)
    assert split.moment == at(days[8]).timestamp() * 10**6
    assert shares(split.past, "history") == {("Ada+Bo", "Ferry"): 0.875, ("Ada+Bo", "Quiz"): 0.125}
    longer = settee.evaluate(data, "tv", models="popular", split="time:share=0.28")
    assert precisions(longer)["GP"] == pytest.approx(2 / 3)
    assert precisions(longer)["random"] == 0.5
    assert longer.per_group.select("history", "offers").unique().rows() == [(7, 3)]


@pytest.mark.parametrize("name", ["GP", "CF-Min", "CF-Avg/G", "Max-CF", "Avg/G-CF"])
def test_precision_is_that_of_asking_at_each_moment(data, report, name):
    split = LogSplit.of(data, 0.2)
    past = paper_ratings(split.past)
    approach, rule = PIPELINES[name]
    rec = settee.fit(past, model=TVProtocol().model, approach=approach)
    rec = rec.with_data(extend(past, split.newcomers))
    rows = report.per_group.filter(contender=name).sort("offers", "group").tail(4)
    later = data.table("group_occasions").filter(pl.col("time").to_physical() >= split.moment)
    for group, precision in rows.select("group", "precision").rows():
        hits = []
        for _, item, time in later.filter(group=group).rows():
            on_air = Schedule.of(data).at(time)["item"]
            picks = rec.recommend(split.offers.groups[group], strategy=rule, among=on_air)
            best = [p.item for p in picks if np.isclose(p.score, picks.scores[0], 5e-7, 0)]
            hits.append((item in best) / len(best))
        assert precision == pytest.approx(np.mean(hits))


def test_the_report_has_the_papers_table_and_figures_and_ends_with_advice(report):
    assert set(report.contenders) == {*NAMES, "popularity", "habit", "random"}
    section = report.findings.sections[0]
    table = dict(section.table.select("pipeline", "all groups").rows())
    assert table == pytest.approx(precisions(report))
    page = report.to_html()
    assert len(section.figures) == 3
    assert all(figure.caption.replace("'", "&#39;") in page for figure in section.figures)
    assert report.table().splitlines()[-1].startswith("On this data, use")


def test_the_papers_findings_are_recognised_where_they_hold():
    def precision(name, history):
        if name == "GP":
            return 0.21 if history < 25 else 0.55
        rule = 0.4 - 0.05 * ("Min" in name) - 0.01 * ("Max" in name) + 0.005 * name.startswith("CF")
        return rule + 0.2 * ("/G" in name)

    rows = [
        (name, str(history), history, offers, precision(name, history))
        for name in PIPELINES
        for history, offers in ((10, 1), (400, 4))
    ]
    frame = pl.DataFrame(
        rows, ["contender", "group", "history", "offers", "precision"], orient="row"
    )
    assert set(TVResults(frame, "m").sections()[1].table["here"]) == {"appears"}
    assert TVResults(frame, "m").advice()[-1] == "On this data, use CF-Avg/G."
    upside_down = frame.with_columns(precision=1 - pl.col("precision"))
    assert TVResults(upside_down, "m").sections()[1].table["here"].to_list().count("appears") == 1
    chance = frame.filter(contender="GP").with_columns(contender=pl.lit("random"))
    tied = TVResults(pl.concat([frame, chance]).with_columns(precision=0.25), "m")
    assert tied.sections()[1].table["here"][-1] == "does not appear"
    assert tied.advice()[-1] == "This data does not show which to use."


def test_without_a_guide_every_series_is_a_candidate():
    views = [
        (person, day * 1440, day * 1440 + 30, "h", None, str(day), "ABAAAAAAAA"[day])
        for day in range(10)
        for person in ("Ada", "Bo")
    ]
    views += [("Ada", 100, 130, "h", None, episode, "B") for episode in "xyz"]
    report = settee.evaluate(build(derive_ratings(tables(views=views))), "tv", models="popular")
    assert (precisions(report)["GP"], precisions(report)["random"]) == (1, 0.5)


def test_data_that_cannot_be_studied_is_refused(films, data):
    alone = build(derive_ratings(tables(views=[("Ada", 0, 30, None, None, "1", "A")])))
    for given, options, message in [
        (films, {}, "needs a viewing log"),
        (alone, {}, "viewing before the split"),
        (data, {"split": "random"}, "splits in time"),
        (data, {"strategies": "borda"}, "no use for strategies"),
    ]:
        with pytest.raises(settee.SetteeError, match=message):
            settee.evaluate(given, "tv", **options)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "habits"), [(1, {}), (2, {"shared_taste": 0, "whim": 1.2})])
def test_the_default_is_well_above_the_baselines(seed, habits):
    data = build(derive_ratings(simulate(100, 90, seed, **habits)))
    found = precisions(settee.evaluate(data, "tv:unwatched=unknown"))
    assert found["default"] >= 1.3 * max(found[name] for name in PIPELINES)
    assert found["default"] >= 1.15 * found["habit"]


@pytest.mark.slow
def test_a_cluster_gives_the_same_digest_and_study(panel, data, report):
    with cluster(1) as (address, _):
        assert contents(build(derive_ratings(panel, scheduler=address))) == contents(data)
        there = settee.evaluate(data, "tv", models="popular", scheduler=address)
    assert precisions(there) == pytest.approx(precisions(report))
