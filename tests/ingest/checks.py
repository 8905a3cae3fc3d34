from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

SAMPLES = Path(__file__).parent / "samples"


def rated(data, person=None):
    """{(person, title): rating}, or {title: rating} for one person. None means seen."""
    titles = dict(data.catalogue.select("item", "title").rows())
    rows = data.table("ratings").rows()
    if person:
        return {titles[item]: rating for who, item, rating, _ in rows if who == person}
    return {(who, titles[item]): rating for who, item, rating, _ in rows}


def wanted(data):
    titles = dict(data.catalogue.select("item", "title").rows())
    return {titles[item] for item in data.table("watchlist")["item"]}


def adds_up(report):
    return report.kept >= 0 and report.read == report.kept + sum(report.skipped.values())


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def zipped(folder, path, prefix=""):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, prefix + file.relative_to(folder).as_posix())
    return path


def workbook(path, **sheets):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def assert_same(first, second):
    """Two Datasets with the same ids, numbers and tables."""
    assert (first.scale, first.feedback) == (second.scale, second.feedback), (first, second)
    for kind in ("people", "items", "groups"):
        assert list(getattr(first, kind)) == list(getattr(second, kind)), kind
    assert first.catalogue.to_dicts() == second.catalogue.to_dicts(), (
        first.catalogue,
        second.catalogue,
    )
    tables = "ratings history groups people relations watchlist views guide occasions log_rules"
    for name in [*tables.split(), "group_occasions"]:
        assert first.table(name).rows() == second.table(name).rows(), name
