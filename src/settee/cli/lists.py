"""Lists typed on the command line, whose names may hold commas of their own."""

import re
from collections.abc import Container

from settee.support.errors import SetteeError, quoted

_MOST_COMMAS = 6  # in one name
_PAIR = re.compile(r"(.+?)=([^,=]*)(?:,|$)")


def split(text: str, known: Container[str] = ()) -> list[str]:
    """The names between commas, keeping whole any `known` name that has commas in it.

    >>> split("Up, Matrix, The,Heat", known={"Matrix, The"})
    ['Up', 'Matrix, The', 'Heat']
    """
    parts, names = text.split(","), []
    while parts:
        longest = range(min(len(parts), _MOST_COMMAS + 1), 1, -1)
        taken = next((n for n in longest if ",".join(parts[:n]).strip() in known), 1)
        names.append(",".join(parts[:taken]).strip())
        del parts[:taken]
    return [name for name in names if name]


def numbers(text: str) -> dict[str, float]:
    """Each name with its number.

    >>> numbers("Matrix, The=4.5, Up=3")
    {'Matrix, The': 4.5, 'Up': 3.0}
    """
    try:
        if _PAIR.sub("", text).strip():
            raise ValueError(text)
        return {name.strip(): float(number) for name, number in _PAIR.findall(text)}
    except ValueError:
        raise SetteeError(f"Write name=number,name=number, not {quoted(text)}.") from None
