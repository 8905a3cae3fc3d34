"""A Goodreads library. Its ids name editions, so a book is known by ISBN, or title and author."""

from settee.catalogue.titles import PLACE_IN_SERIES
from settee.ingest.sources.base import ExportColumns, source, unless_zero
from settee.ingest.values.sheet import Sheet


@source("Goodreads", "Title", "My Rating", "Exclusive Shelf", scale=(1, 5))
def library(sheet: Sheet) -> ExportColumns:
    isbn13, isbn = (
        sheet.text(name).str.extract(r"(\d{9,12}[\dXx])") for name in ("ISBN13", "ISBN")
    )
    rating, books = unless_zero(sheet, "My Rating"), [sheet.text("Book Id")]
    shelf = sheet.text("Exclusive Shelf").str.to_lowercase().fill_null("read")
    # People add shelves of their own, such as "wishlist" and "abandoned".
    is_unopened = sheet.numbers("Read Count", strict=False).eq_missing(0) & rating.is_null()
    return {
        "title": sheet.text("Title").str.replace(PLACE_IN_SERIES + "$", ""),
        "author": sheet.text("Author").str.replace_all(" +", " "),
        "year": sheet.text("Original Publication Year"),
        "isbn": isbn13.fill_null(isbn),
        "kind": "book",
        "rating": rating,
        "time": sheet.times("Date Read", per=books).fill_null(sheet.times("Date Added", per=books)),
        "wanted": (shelf == "to-read") | (is_unopened & shelf.str.contains("wish|want|tbr|to-")),
    }
