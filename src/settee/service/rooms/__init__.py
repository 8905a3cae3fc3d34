"""A room: a few guests, their votes, and the evenings that they have shared."""
