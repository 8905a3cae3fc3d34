"""The request fields that recommend, decide and plan share, derived from `RecommendOptions`.

A new option appears here by itself, with its docstring. It needs an entry in `_JSON_TYPES` only if
JSON cannot hold its Python type, or to limit its size.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, Literal

from docstring_parser import parse_from_object
from pydantic import Field, ValidationError, WrapValidator, create_model

from settee.recommend import RecommendOptions
from settee.recommend.options import Names
from settee.service import limits
from settee.service.api.fields import Body, Id, Items, Number, Text, Time
from settee.support.errors import SetteeError

Cell = Number | Text


def _explain_where(given: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(given)
    except ValidationError:
        raise ValueError('Write it as "year>=1990,year<=1999" or {"genres": "War"}.') from None


# By an option's name, or else by its Python type.
_JSON_TYPES: dict[object, Any] = {
    Names | None: Items,
    "strategy": Text,
    "where": Annotated[
        Annotated[dict[Id, Cell | list[Cell]] | list[Text], Field(max_length=limits.CONDITIONS)]
        | Text,
        WrapValidator(_explain_where),
    ],
    "at": Text | Time,
    "weights": dict[Id, Number] | Literal["roles", "activity"],
    "guests": Annotated[
        dict[Id, dict[Id, Number | None] | Items], Field(max_length=limits.GROUP_SIZE)
    ],
    "past": Annotated[list[Items], Field(max_length=limits.EVENINGS)] | Literal["history"],
    "like": Annotated[list[Id], Field(max_length=limits.LIKED_ITEMS)] | Id,
    "satisfaction": dict[Id, bool | Number] | Text,
}


def _option_fields() -> dict[str, Any]:
    docs = {each.arg_name: each.description for each in parse_from_object(RecommendOptions).params}
    return {
        option.name: (
            _JSON_TYPES.get(option.name, _JSON_TYPES.get(option.type, option.type)) | None,
            Field(option.default, description=docs[option.name]),
        )
        for option in fields(RecommendOptions)
    }


OptionFields = create_model("OptionFields", __base__=Body, **_option_fields())


class OptionsBody(OptionFields):  # type: ignore[misc, valid-type]
    """A request body that has every field of `RecommendOptions`."""

    def options(self) -> RecommendOptions:
        return RecommendOptions(**{name: getattr(self, name) for name in RecommendOptions.names()})

    def check_past(self, members: int) -> None:
        """Refuse a past that takes too much memory. Its evenings are padded to one length."""
        evenings = self.past if isinstance(self.past, list) else []
        longest = max((len(items) for items in evenings if isinstance(items, list)), default=1)
        most = min(limits.PAST_CELLS, limits.MEMBER_PAST_CELLS // max(members, 1))
        if len(evenings) * longest > most:
            raise SetteeError(f"Evenings times the most items in one may not pass {most:,}.")
