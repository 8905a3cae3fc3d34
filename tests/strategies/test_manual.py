"""The manual's table of strategies is what the strategies declare."""

from pathlib import Path

from settee.strategies import LONG_TERM
from settee.strategies.describe import describe_strategy, list_strategies

DOCS = Path(__file__).parents[2] / "docs"


def row(name):
    rule = describe_strategy(name)
    options = (
        f"`{key}`" if value is None else f"`{key}={value}`"
        for key, value in rule["options"].items()
    )
    cells = (
        f"`{name}`",
        rule["family"],
        rule["definition"],
        ", ".join(options),
        "".join(flag[0].upper() if flag != "prefix" else "L" for flag in rule["properties"]),
        rule["cost"],
        rule["source"],
    )
    return f"| {' | '.join(cells)} |"


def test_each_strategy_has_its_row():
    manual = (DOCS / "strategies.md").read_text().splitlines()
    ours = [name for name in list_strategies() if describe_strategy(name)["family"] != "custom"]
    missing = [line for line in map(row, ours) if line not in manual]
    assert not missing, "docs/strategies.md lacks:\n" + "\n".join(missing)


def test_the_comparison_names_the_default():
    assert f"| **`{LONG_TERM}`** |" in (DOCS / "satisfaction.md").read_text()
