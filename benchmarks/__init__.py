"""csom beside minisom and other libraries; run with ``python -m benchmarks``."""
