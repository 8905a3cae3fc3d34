"""Utilities that every layer uses: errors, specs, threads, progress, files."""
