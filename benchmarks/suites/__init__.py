"""One module per suite, each with a ``run()`` that yields tables."""
