"""The only implementation of the rules, compiled with numba. Internal: it checks nothing."""
