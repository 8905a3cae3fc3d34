"""Archives and workbooks that would take too much, and seeded fuzzing of every reader."""

import gzip
import random
from contextlib import suppress
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import polars as pl
import pytest

from settee import SetteeError, read
from settee.catalogue.titles import normalize, split_year, title_keys
from settee.ingest.formats import files
from tests.ingest.checks import SAMPLES, adds_up, workbook, zipped

ROWS = b"person,item\nAda,Up\n"
PIECES = [*(bytes([byte]) for byte in b'",;\t\n\r\0\xff[]{}:-09/'), b"::", b"1e999", b"9" * 30]


def archive(path, members, method=ZIP_DEFLATED):
    with ZipFile(path, "w", method) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return path


def test_an_archive_that_unpacks_too_far(tmp_path):
    blank = b"\n" * 2**25 + b"\n"
    (tmp_path / "a.gz").write_bytes(gzip.compress(blank))
    for path in (archive(tmp_path / "a.zip", {"ratings.csv": blank}), tmp_path / "a.gz"):
        with pytest.raises(SetteeError, match="unpacks to more than 32 MB"):
            read(path)


def test_an_archive_that_lies_about_its_size(tmp_path):
    path = archive(tmp_path / "a.zip", {"ratings.csv": ROWS + b"\n" * 10**6})
    size = (len(ROWS) + 10**6).to_bytes(4, "little")
    path.write_bytes(path.read_bytes().replace(size, len(ROWS).to_bytes(4, "little")))
    with pytest.raises(SetteeError, match="damaged"):
        read(path)


def test_other_archives_that_are_refused(tmp_path):
    inner = archive(tmp_path / "inner.zip", {"ratings.csv": ROWS}).read_bytes()
    for members, method, message in [
        ({"inner.zip": inner}, ZIP_DEFLATED, "inner.zip"),
        ({"ratings.csv": ROWS}, ZIP_BZIP2, "unusual kind of compression"),
        (dict.fromkeys(map(str, range(files.MOST_MEMBERS + 1)), b""), ZIP_DEFLATED, "5,000 files"),
        ({}, ZIP_DEFLATED, "holds no data"),
    ]:
        with pytest.raises(SetteeError, match=message):
            read(archive(tmp_path / "a.zip", members, method))


def test_nothing_is_unpacked_to_disk(tmp_path):
    path = archive(tmp_path / "a.zip", {"ratings.csv": ROWS, "../escape.csv": ROWS})
    assert len(read(path).ratings) == 1
    assert [*tmp_path.iterdir(), *tmp_path.parent.glob("escape*")] == [path]


def test_a_workbook_with_a_far_cell(tmp_path):
    path = workbook(tmp_path / "a.xlsx", A=[["Film", "Ada"], ["Up", 4]])
    with ZipFile(path) as book:
        parts = {
            name: book.read(name).replace(b'"B2"', b'"XFD1048576"') for name in book.namelist()
        }
    with pytest.raises(SetteeError, match="1,048,576 rows by 16,384 columns"):
        read(archive(path, parts))


def mutated(content, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        piece = rng.choice([*PIECES, b"", content[start // 2 : start]])
        content = content[:start] + piece + content[start + rng.choice([0, 1, 5, 60]) :]
    return content


@pytest.mark.parametrize(
    "sample",
    sorted(path for path in SAMPLES.rglob("*.*") if path.name[0] != "."),
    ids=lambda path: path.relative_to(SAMPLES).as_posix(),
)
def test_a_damaged_file_is_read_or_refused(tmp_path, sample):
    rng = random.Random(sample.name)
    for _ in range(4):
        (tmp_path / sample.name).write_bytes(mutated(sample.read_bytes(), rng))
        with suppress(SetteeError):
            assert adds_up(read(tmp_path / sample.name).report)


def test_a_damaged_archive_or_workbook_is_read_or_refused(tmp_path):
    rng = random.Random(0)
    book = workbook(tmp_path / "a.xlsx", A=[["Film", "Ada"], ["Up", 4]])
    for path in (book, zipped(SAMPLES / "recbole", tmp_path / "a.zip")):
        content = path.read_bytes()
        for _ in range(40):
            place = rng.randrange(len(content))
            path.write_bytes(content[:place] + rng.randbytes(2) + content[place + 2 :])
            with suppress(SetteeError):
                assert adds_up(read(path).report)


def test_any_title_can_be_normalised():
    rng = random.Random(0)
    pieces = [*"() ,:#1é́&'", "The", ", The", "(1999)", "a.k.a. "]
    titles = pl.Series(["".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(2000)])
    bare, _ = split_year(titles)
    assert titles.str.contains(bare, literal=True).all()
    assert title_keys(bare).drop_nulls("key")["row"].n_unique() == len(titles)
    assert normalize(titles).equals(normalize(titles.str.to_uppercase()))
