"""Bias-to-Text: find out, in words, where an image model is biased, then fix it."""
