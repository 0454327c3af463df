"""Compares Drumlin with DuckDB, Polars, ClickHouse and DataFusion on three workloads."""
