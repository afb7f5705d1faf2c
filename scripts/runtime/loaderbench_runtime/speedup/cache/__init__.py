"""Remembers the libraries' pure calls, in a store that a machine's processes share."""
