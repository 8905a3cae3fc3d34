"""One group's picks, with their reasons, as text, HTML, frames and plots."""

from settee.results.picks import Pick, Picks

__all__ = ["Pick", "Picks"]
