"""What the end-to-end tests, the benchmark and the demo share. Import it from the root of the checkout."""
