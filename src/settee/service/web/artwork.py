"""Choose a title card's scene and colours, for items that have no poster."""

from zlib import crc32

from settee.service.rooms.menu import Card

_DARK, _BRIGHT = (0, 1, 2), (4, 5, 6, 7, 8)  # palettes in posters.css
# Scenes (in poster.html) and palettes. The first of these genres that an item has sets its colours.
_LOOKS: dict[str, tuple[tuple[str, ...], tuple[int, ...]]] = {
    "horror": (("night",), (3, 2)),
    "children": (("balloons", "rainbow", "hills"), _BRIGHT),
    "family": (("balloons", "rainbow", "waves"), _BRIGHT),
    "sci-fi": (("planet",), _DARK),
    "science fiction": (("planet",), _DARK),
    "romance": (("waves",), (4, 5, 2)),
    "crime": (("city",), _DARK),
    "adventure": (("peaks",), (1, 4, 7, 8)),
    "comedy": (("rays", "hills", "city"), _BRIGHT),
    "thriller": (("city",), (*_DARK, 3)),
}
_OTHER = ("hills", "waves", "peaks", "rays", "city"), _DARK + _BRIGHT


def choose_artwork(card: Card) -> tuple[str, int]:
    genres = {genre.casefold() for genre in card.genres}
    looks = [look for genre, look in _LOOKS.items() if genre in genres] or [_OTHER]
    scenes, palettes = [scene for own, _ in looks[:3] for scene in own], looks[0][1]
    rest, palette = divmod(crc32(card.title.encode()), len(palettes))
    return scenes[rest % len(scenes)], palettes[palette]
