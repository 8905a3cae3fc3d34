"""Field types for request bodies."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from settee.service import limits
from settee.support.errors import unknown

_PRINTABLE = r"^[^\x00-\x1f\x7f]*$"
_YEARS = range(1800, 2200)
_DAY = timedelta(days=1)


def _integer_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _reject_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Give a number, not true or false.")
    return value


def _check_year(time: datetime) -> datetime:
    if time.year not in _YEARS:
        raise ValueError(f"The year {time.year} is not from {_YEARS[0]} to {_YEARS[-1]}.")
    return time.astimezone(UTC) if time.tzinfo else time


def _check_not_future(time: datetime) -> datetime:
    """A row from the future would outlast its corrections. A day allows for any zone's clock."""
    if (time if time.tzinfo else time.replace(tzinfo=UTC)) > datetime.now(UTC) + _DAY:
        raise ValueError(f"{time:%F} is in the future.")
    return time


Id = Annotated[
    str,
    StringConstraints(min_length=1, max_length=limits.ID_LENGTH, pattern=_PRINTABLE),
    BeforeValidator(_integer_as_text),
]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=r"^[^\x00]*$")]
Title = Annotated[Text, BeforeValidator(_integer_as_text)]
Number = Annotated[
    float, Field(allow_inf_nan=False, ge=-1e15, le=1e15), BeforeValidator(_reject_bool)
]
Count = Annotated[int, Field(ge=1, le=limits.PICKS), BeforeValidator(_reject_bool)]
Offset = Annotated[int, Field(ge=0, le=limits.OFFSET), BeforeValidator(_reject_bool)]
Share = Annotated[Number, Field(ge=0, le=1)]
Time = Annotated[datetime, AfterValidator(_check_year)]
EventTime = Annotated[Time, AfterValidator(_check_not_future)]
Members = Annotated[list[Id], Field(max_length=limits.GROUP_SIZE)]
Items = Annotated[list[Id], Field(max_length=limits.BATCH_ROWS)] | Id


class Body(BaseModel):
    """A request body. An unknown field is an error that suggests the nearest."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = cls.normalise(given)
        fields = cls.__pydantic_fields__
        if (others := given.keys() - fields.keys()) and cls.model_config["extra"] == "forbid":
            raise unknown("field", min(others), fields, most=len(fields))
        return given

    @classmethod
    def normalise(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drop nulls, so that defaults apply, except that `k: null` asks for every item."""
        return {name: value for name, value in given.items() if value is not None or name == "k"}


def example(**body: Any) -> ConfigDict:
    """Configure a `Body` with an example, for the OpenAPI document."""
    return ConfigDict(json_schema_extra={"examples": [body]})
