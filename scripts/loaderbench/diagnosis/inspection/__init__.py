"""Reads datasets, samplers and batches, without running the user's code."""
