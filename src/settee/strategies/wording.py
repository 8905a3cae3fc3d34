"""Format names and numbers for reasons and notes."""

from collections.abc import Sequence

_NAMED = 3


def format_member(member: str) -> str:
    """Prefix a numeric id with "member", so that it does not read as a rating."""
    return f"member {member}" if member.isdigit() else member


def format_number(value: float) -> str:
    """Round to three significant digits, or to a whole number from 100 up.

    >>> format_number(8.6667), format_number(0.0001234), format_number(-1234.56)
    ('8.67', '0.000123', '-1,235')
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def join_names(names: Sequence[str]) -> str:
    """Join names for a sentence, and count the rest of a long list.

    >>> join_names(["Ada", "Bo", "Cy"]), join_names(list("ABCDE"))
    ('Ada, Bo and Cy', 'A, B, C and 2 others')
    """
    if len(names) > _NAMED + 1:
        names = [*names[:_NAMED], f"{len(names) - _NAMED:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
