"""The default model and the learned ranker: a softmax over the features in `features/`."""
