from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from settee.cli.arguments import load_or_fit
from settee.cli.inputs import Reading, read_data
from settee.cli.output import Json, say, show_json, show_text


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class _EvaluateReading(Reading):
    groups: Annotated[str | None, Parameter(group="Parameters")] = None
    """real, random, similar, divergent or minority, with options (random:size=4); or a file."""

    def flags(self) -> list[str]:
        given = {name: value for name, value in self.given().items() if name != "accounts"}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
        return flags + [f"--account={account}" for account in self.accounts or ()]


def _several(*names: str) -> Parameter:
    return Parameter(name=names, negative="", consume_multiple=False)


def _split_numbers(text: str) -> list[Any]:
    """Anything but a whole number is left as text, for `evaluate` to refuse."""
    return [int(part) if part.strip().isdecimal() else part for part in text.split(",")]


def run(
    *data: Annotated[str, Parameter(required=True)],
    protocol: str | None = None,
    models: Annotated[list[str] | None, _several("--models", "--model")] = None,
    approaches: Annotated[list[str] | None, _several("--approaches", "--approach")] = None,
    strategies: Annotated[list[str] | None, _several("--strategies", "--strategy")] = None,
    split: str | None = None,
    k: Annotated[str | None, Parameter(name="-k")] = None,
    seed: str = "0",
    tune: Annotated[bool, Parameter(negative="")] = False,
    report: Path | None = None,
    scheduler: str | None = None,
    per_group: bool = False,
    latex: Annotated[bool, Parameter(negative="")] = False,
    as_json: Json = False,
    reading: _EvaluateReading | None = None,
) -> None:
    """Compare every model x approach x strategy; with none named, the default and popularity.

    For example:
      settee evaluate films --report report.html
      settee evaluate films --models auto,ease --strategies average,least-misery --split kfold
      settee evaluate films --protocol decoupled --strategies all --groups divergent:size=4

    Parameters
    ----------
    data
        A folder, files, or a saved model, which is fitted again on part of its data.
    protocol
        coupled, decoupled, choice, sequence or tv. By default, what fits the data.
    models
        Models, joined by commas.
    approaches
        Approaches, joined by commas, or all.
    strategies
        Strategies, joined by commas, or all.
    split
        time, random or kfold, as in time:cuts=4 or kfold:k=10. By default, time if there are times.
    k
        The length of each list, or several, as in 5,10.
    seed
        Seeds the split, the groups and the fits. With several, as in 0,1,2, figures are means.
    tune
        Choose among options, as in --models "ease:regularization=50|250", on validation rows.
    report
        Write one self-contained HTML page here.
    scheduler
        Run the fits on the Dask scheduler at this address.
    per_group
        Print JSON that also holds each group's results.
    latex
        Print the leaderboard as a LaTeX table.
    """
    from settee.bundle import is_bundle
    from settee.evaluation import evaluate
    from settee.evaluation.report.page import check_writable

    if report is not None:
        check_writable(report)
    reading, kinds = reading or _EvaluateReading(), None
    if reading.groups and not Path(reading.groups).is_file():
        reading, kinds = replace(reading, groups=None), reading.groups
    sources, saved = list(data), any(map(is_bundle, data))
    result = evaluate(
        load_or_fit(sources, reading, None) if saved else read_data(sources, reading),
        protocol,
        models=models,
        approaches=approaches,
        strategies=strategies,
        groups=kinds,
        split=split,
        k=None if k is None else _split_numbers(k),
        seed=_split_numbers(seed),
        tune=tune,
        scheduler=scheduler,
    )
    result = replace(result, sources=[*data, *reading.flags()])
    say(*result.notes)
    if as_json or per_group:
        show_json(result.to_dict(per_group))
    else:
        show_text(result.to_latex().rstrip() if latex else result.table())
    if report is not None:
        result.write_html(report)
        say(f"Wrote {report}")
