"""For b2t's own short-lived processes; a notebook never imports this.

Python's collector would otherwise walk the libraries' objects again and again while they are
imported, and once more at exit. With torch that is two seconds a job.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
