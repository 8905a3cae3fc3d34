"""`evaluate`: pick a protocol, run it, and report."""

import os
from typing import Any

import settee
from settee.bundle import is_bundle
from settee.data import Dataset
from settee.evaluation.protocols import PROTOCOLS
from settee.evaluation.report import Report
from settee.evaluation.report.page import check_writable
from settee.evaluation.study import EvaluationProtocol, Study, parse_settings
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
    k: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    report: StrPath | None = None,
) -> Report:
    """Compare every model x approach x strategy; with none named, the default and popularity.

    Each list is one object or spec, or several. `approaches` and `strategies` also take "all".

    Args:
        data: A Dataset, or a Recommender whose data and model to refit; or the path of either.
        protocol: "coupled", "decoupled", "choice", "sequence" or "tv", with any options. The
            default is choice for benchmark folders, tv for viewing logs, and else coupled.
        groups: "real", "random", "similar", "divergent" or "minority", as in "random:size=4".
        split: "random", "time" or "kfold", as in "time:share=0.1".
        k: The length of each list.
        seed: Seeds the split, the groups and the fits.
        scheduler: The address of a Dask scheduler to run the fits on.
        report: An HTML file to write. It is checked before the work starts.
    """
    lists = {"models": models, "approaches": approaches, "strategies": strategies, "groups": groups}
    study = Study(
        **parse_settings({**lists, "split": split, "k": k}), seed=seed, scheduler=scheduler
    )
    chosen = None if protocol is None else PROTOCOLS.parse(protocol)
    if report is not None:
        check_writable(report)
    source = "DATA"
    if isinstance(data, str | os.PathLike):
        source, data = os.fspath(data), load(data) if is_bundle(data) else settee.read(data)
    if isinstance(data, Recommender):
        study = (
            study.with_defaults(models=[data.model, "popular"]) if data.model != "auto" else study
        )
        data = data.data
    if not isinstance(data, Dataset):
        raise SetteeError(
            f"evaluate takes a Dataset, not a {type(data).__name__}: use settee.read."
        )
    chosen = chosen or PROTOCOLS.parse(_default_protocol(data))
    asked = {"protocol": PROTOCOLS.spec(chosen), **study.specs()}
    result = Report.of(chosen.run(data, study), data, asked, [source])
    if report is not None:
        result.write_html(report)
    return result


def _default_protocol(data: Dataset) -> str:
    if "test" in data.frames:
        return "choice"
    if "views" in data.frames:
        return "tv"
    return "choice" if len(data.history) and not len(data.ratings) else "coupled"
