"""Snakemake, in a process group that dies with the `b2t` command, however that ends."""

import os
import signal
import threading

from b2t import startup  # noqa: F401


def _die_with_parent() -> None:
    os.read(0, 1)  # The parent holds the pipe open and never writes.
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    from snakemake.cli import main

    threading.Thread(target=_die_with_parent, daemon=True).start()
    main()
