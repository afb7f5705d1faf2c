"""Adds up the recorded events, outside the job, for detectors and pages to read."""
