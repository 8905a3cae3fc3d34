"""The DATA arguments, and the options for reading them, that several commands share."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

from settee.cli.output import say

if TYPE_CHECKING:
    from settee.data import Dataset


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Each field is the keyword of `settee.read` with the same name."""

    scale: str | None = None
    """The rating scale as low,high. By default, the narrowest usual one that fits."""

    def given(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def read_data(
    sources: list[str], reading: Reading | None, names: list[str] | None = None
) -> "Dataset":
    """Read DATA and print its report. `names` are people known from other arguments."""
    from settee.ingest import read

    data = read(*sources, **(reading or Reading()).given(), names=names)
    say(data.report)
    return data
