"""One module per kind of captioner, each with the same `caption_images`.

It yields batches of raw text; `stored.py` cuts each to one sentence.
"""
