"""One module per on-disk layout, each with `read(source)`.

A reader returns `image` (its name), `path`, `label`, `split` and `group`, all as text.
"""
