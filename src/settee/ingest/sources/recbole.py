"""RecBole's atomic files: tidy tables with tabs, no quoting, and `name:type` headings."""

from settee.ingest.formats.delimited import DIALECTS, Dialect

DIALECTS.append(Dialect("\t", quoted=False, pattern=r"\w+:(token|float)(_seq)? *\t"))
