"""What the end-to-end tests, the soak and the benchmark share."""
