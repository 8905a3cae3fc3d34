"""The choice model behind the default: a softmax over a few cheap signals."""
