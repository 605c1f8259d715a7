"""Every Python process of the tests runs this first. It makes the garbage collector run less often.

Importing torch and compiling make millions of objects that stay, and the collector would go through
them again and again, and once more at exit.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
