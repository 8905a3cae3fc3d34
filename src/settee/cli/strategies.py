import textwrap
from itertools import groupby
from typing import Any

from settee.cli.output import Json, show_json, show_text
from settee.support.errors import check_choice

_WIDTH = 100
_INDENT = " " * 6


def run(name: str | None = None, /, *, as_json: Json = False) -> None:
    """List the strategies, with their options, definitions and sources.

    For example:
      settee strategies
      settee strategies fairness
      settee decide club.csv --strategy fairness:turns=cyclic

    Parameters
    ----------
    name
        Show only this strategy, with its properties.
    """
    from settee.strategies.describe import describe_strategy, list_strategies

    if name is not None:
        check_choice("strategy", name, list_strategies())
    rules = [describe_strategy(each) for each in ([name] if name else list_strategies())]
    if as_json:
        show_json(rules)
        return
    families = (
        "\n".join([family.capitalize(), *(_entry(rule, name is not None) for rule in members)])
        for family, members in groupby(rules, lambda rule: rule["family"])
    )
    show_text("\n\n".join(families))


def _entry(rule: dict[str, Any], in_full: bool) -> str:
    options = ",".join(
        f"{option}={'...' if default is None else default}"
        for option, default in rule["options"].items()
    )
    about = f"{rule['definition'].replace('`', '')} ({rule['source']})"
    if in_full:
        about += f" Properties: {', '.join(rule['properties'])}. Cost: {rule['cost']}."
    body = textwrap.fill(about, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
    return f"  {rule['name']}{options and ':'}{options}\n{body}"
