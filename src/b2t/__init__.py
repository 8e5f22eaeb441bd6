"""Bias-to-Text: find out, in words, where an image model is biased, then fix it."""

import os

# Both would report on what is run, and each reads its switch on import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
