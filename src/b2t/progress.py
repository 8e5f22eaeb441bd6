"""Progress bars with an estimate, for jobs that turn out to be long."""

import os
import sys
from typing import Any

from tqdm.auto import tqdm

# Set by the `b2t` command, which passes its jobs' bars on to a terminal.
TERMINAL_VARIABLE = "B2T_TERMINAL"


class Bar(tqdm):  # type: ignore[type-arg]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        # A log file gets a line now and then instead of two a second.
        interval = 0.5 if sys.stderr.isatty() or TERMINAL_VARIABLE in os.environ else 20
        options.update(delay=2, mininterval=interval, smoothing=0.05, position=0)
        super().__init__(*arguments, **options)

    def refresh(self, *arguments: Any, **options: Any) -> None:
        # The hub redraws its bars by hand, even when every file is already cached.
        if not self.disable and self.format_dict["elapsed"] >= self.delay:
            super().refresh(*arguments, **options)
