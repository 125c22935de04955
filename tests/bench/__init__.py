"""Measures Shoal against its targets. `./dev bench` runs it."""
