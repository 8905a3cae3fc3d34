"""Merges several sources into one set of tables: one scale, and one id for each item."""
