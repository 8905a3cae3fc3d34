"""What an item is, from the catalogue's columns: term vectors, and models built on them."""
