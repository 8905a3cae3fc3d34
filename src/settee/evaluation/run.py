"""`evaluate`: pick a protocol, run it, and report."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import settee
from settee.bundle import is_bundle
from settee.catalogue.availability import ITEM_TIMES, WITHDRAWN
from settee.catalogue.library import IN_LIBRARY
from settee.data import Dataset
from settee.evaluation.protocols import PROTOCOLS
from settee.evaluation.repeats import pool_seeds, spread_cutoffs
from settee.evaluation.report import Report
from settee.evaluation.report.page import check_writable
from settee.evaluation.study import EvaluationProtocol, Study, parse_numbers, parse_settings
from settee.evaluation.tuning import run_tuned
from settee.recommend import Recommender, load
from settee.support.errors import SetteeError
from settee.support.files import StrPath


def evaluate(
    data: Dataset | Recommender | StrPath,
    protocol: str | EvaluationProtocol | None = None,
    *,
    models: Any = None,
    approaches: Any = None,
    strategies: Any = None,
    groups: Any = None,
    split: Any = None,
    k: int | Iterable[int] | None = None,
    seed: int | Iterable[int] = 0,
    tune: bool = False,
    scheduler: str | None = None,
    report: StrPath | None = None,
) -> Report:
    """Compare every model x approach x strategy; with none named, the default and popularity.

    Each list is one object or spec, or several. `approaches` and `strategies` also take "all".
    In a spec, `|` separates values to try, as in "ease:regularization=50|250".

    Args:
        data: A Dataset, or a Recommender whose data and model to refit; or the path of either.
        protocol: "coupled", "decoupled", "choice", "sequence" or "tv", with any options. The
            default is choice for benchmark folders, tv for logs with a guide, and else coupled.
        groups: "real", "random", "similar", "divergent" or "minority", as in "random:size=4".
        split: "time", "random" or "kfold", as in "time:cuts=4". The default is time where the
            rows have times, and a split by time adds a baseline: trending, or habit for logs.
        k: The length of each list, or several cut-offs.
        seed: Seeds the split, the groups and the fits. With several, the figures are their means.
        tune: Of the models or strategies that share a name, test the best on validation rows.
        scheduler: The address of a Dask scheduler to run the fits on.
        report: An HTML file to write. It is checked before the work starts.
    """
    lists = {"models": models, "approaches": approaches, "strategies": strategies, "groups": groups}
    study = Study(**parse_settings({**lists, "split": split, "k": k}), scheduler=scheduler)
    seeds = parse_numbers("seed", seed, 0, 2**32 - 1)
    chosen = None if protocol is None else PROTOCOLS.parse(protocol)
    if report is not None:
        check_writable(report)
    source = "DATA"
    if isinstance(data, str | os.PathLike):
        source, data = os.fspath(data), load(data) if is_bundle(data) else settee.read(data)
    if isinstance(data, Recommender):
        if data.model != "auto":
            study = study.with_defaults(models=[data.model, "popular"])
        data = data.data
    if not isinstance(data, Dataset):
        kind = type(data).__name__
        raise SetteeError(f"evaluate takes a Dataset, not a {kind}: use settee.read.")
    # What is on offer today says nothing of what could be chosen when the rows were made.
    catalogue = data.catalogue.drop(*ITEM_TIMES, WITHDRAWN, IN_LIBRARY, strict=False)
    data = replace(data, catalogue=catalogue)
    chosen = chosen or PROTOCOLS.parse(_default_protocol(data))
    run = partial(run_tuned, chosen) if tune else chosen.run
    runs = {n: spread_cutoffs(run(data, replace(study, seed=n)), study.cutoffs) for n in seeds}
    asked = {
        "protocol": PROTOCOLS.spec(chosen),
        **study.specs(),
        **({"tune": True} if tune else {}),
    }
    asked["seed"] = seeds if len(seeds) > 1 else seeds[0]
    result = Report.of(pool_seeds(runs), data, asked, [source])
    if report is not None:
        result.write_html(report)
    return result


def _default_protocol(data: Dataset) -> str:
    if "test" in data.frames:
        return "choice"
    if "views" in data.frames and "guide" in data.frames:
        return "tv"
    return "choice" if len(data.history) and not len(data.ratings) else "coupled"
