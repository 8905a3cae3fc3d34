"""Table layouts: infer a `ReadPlan` from a `RawTable`, then apply it to get `Tables`."""
