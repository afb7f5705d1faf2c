"""`faster`: patching, self-checks, the cache and reading ahead, around a user's loader."""
