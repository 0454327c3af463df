"""The benchmarks, and the parts of them that the tests against DuckDB share."""
