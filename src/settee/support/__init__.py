"""What every layer needs and none owns: errors, specs, threads, progress, files."""
