"""Tests with real Dask worker processes, which all of them share."""
