"""RecBole's atomic files: tidy tables with tabs, no quoting, and `name:type` headings."""

from settee.ingest.formats.delimited import LAYOUTS, Layout

LAYOUTS.append(Layout(r"\w+:(token|float)(_seq)? *\t", "\t"))
