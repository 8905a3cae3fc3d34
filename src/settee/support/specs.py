"""Registries of strategies and models, and the spec syntax `name:option=value,option=value`."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, Generic, TypeVar

from settee.support.errors import SetteeError, check_choice, quoted, unknown

T = TypeVar("T")
C = TypeVar("C", bound=type)


class Registry(Mapping[str, type[T]], Generic[T]):
    """Dataclasses of options by name. Any other object is accepted if it has `method`."""

    def __init__(self, kind: str, method: str) -> None:
        self.kind = kind
        self._method = method
        self._classes: dict[str, type[T]] = {}

    def register(self, name: str) -> Callable[[C], C]:
        def add(cls: C) -> C:
            self._classes[name] = cls
            return cls

        return add

    def parse(self, spec: str | T) -> T:
        """The object that `spec` describes; an object passes through."""
        if not isinstance(spec, str):
            if isinstance(spec, type) and hasattr(spec, self._method):
                raise SetteeError(f"Pass an object, {spec.__name__}(), and not the class.")
            if isinstance(spec, type) or not hasattr(spec, self._method):
                raise SetteeError(
                    f"A {self.kind} is a name, or an object with a {self._method}() method, "
                    f"not {quoted(spec)}."
                )
            return spec
        name, _, options = spec.partition(":")
        name = name.strip().lower()
        if name not in self:
            raise unknown(self.kind, name, self, most=len(self))
        return configure(self[name], split_options(options), name)

    def name(self, thing: T) -> str:
        names = (name for name, cls in self.items() if cls is type(thing))
        return next(names, None) or str(getattr(thing, "name", type(thing).__name__))

    def spec(self, thing: T) -> str:
        """The shortest text that parses back to `thing`."""
        name = self.name(thing)
        if self.get(name) is not type(thing):
            return name
        changed = ",".join(
            f"{field.name}={str(value).removesuffix('.0') if isinstance(value, float) else value}"
            for field in dataclasses.fields(thing)  # type: ignore[arg-type]
            if (value := getattr(thing, field.name)) != field.default
        )
        return f"{name}:{changed}" if changed else name

    def __getitem__(self, name: str) -> type[T]:
        return self._classes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)


def configure(cls: type[T], options: Mapping[str, object], name: str) -> T:
    """An instance of the dataclass `cls`, with `options` converted to its fields' types."""
    fields = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]
    if options and not fields:
        raise SetteeError(f"{name} takes no options.")
    for option in options:
        check_choice(f"{name} option", option, fields)
    if not options:
        return cls()
    from pydantic import ValidationError  # slow to import, and most specs have no options

    try:
        configured: T = _adapter(cls).validate_python(dict(options))  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), SetteeError):
            raise cause from None
        raise SetteeError(
            f"{name}: {first['loc'][0]}={quoted(first['input'])} will not do. {first['msg']}."
        ) from None
    return configured


@cache
def _adapter(cls: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(cls)


def split_options(text: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for part in filter(str.strip, text.split(",")):
        option, equals, value = part.partition("=")
        option = option.strip().lower()
        if not equals:
            raise SetteeError(f"Write an option as name=value, not {quoted(part)}.")
        if option in options:
            raise SetteeError(f"The option {quoted(option)} is given twice.")
        options[option] = value.strip()
    return options
