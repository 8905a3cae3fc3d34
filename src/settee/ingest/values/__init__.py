"""Cell values: from raw cells to text, numbers and times."""
