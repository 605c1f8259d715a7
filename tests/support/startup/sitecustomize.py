"""Every Python process of the tests runs this first. It spares them work that no test looks at."""

import atexit
import gc
import os
import sys

# Importing torch and compiling make millions of objects that stay. The collector would go through
# them again and again, and once more at exit.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

# numba imports coverage wherever that is installed, which is an eighth of a start.
sys.modules.setdefault("coverage", None)


def take_turns_to_compile(locks):
    """A process waits for a function that another is compiling, and then finds it in the cache."""
    import fcntl

    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    compile_alone = Dispatcher.compile

    def compile_in_turn(dispatcher, signature):
        function, folder = dispatcher.py_func, getattr(dispatcher._cache, "_folder", None)
        if folder is None:
            return compile_alone(dispatcher, signature)
        # Callers are locked before their callees, so no two processes wait for each other.
        name = f"{locks}/{folder.name}-{function.__name__}"
        with global_compiler_lock, open(name, "w") as lock:  # noqa: PTH123
            fcntl.lockf(lock, fcntl.LOCK_EX)
            return compile_alone(dispatcher, signature)

    Dispatcher.compile = compile_in_turn


class BeforeTheCompiler:
    """Finds no module, but hears of each import. A process without our engine needs no numba."""

    def find_spec(self, name, *_):
        if name == "uno_env.engine.compiler.tuned" and (locks := os.getenv("UNO_COMPILE_LOCKS")):
            take_turns_to_compile(locks)


sys.meta_path.insert(0, BeforeTheCompiler())
