"""The speed benchmark that `make bench` runs. docs/performance.md explains it."""
