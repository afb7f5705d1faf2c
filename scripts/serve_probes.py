"""Runs the tuner's probes of one loader. Runs inside the library's env."""

from loaderbench.tune.server import serve_probes

if __name__ == "__main__":
    serve_probes()
