"""What is known about items: titles and matching, genres, ages, availability and filters."""
