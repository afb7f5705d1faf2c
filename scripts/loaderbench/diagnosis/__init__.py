"""`watch` and `check`: what a user's own job waits for, and what its model gets."""
