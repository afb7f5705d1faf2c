"""Runs in the user's process, and writes its events into journals."""
