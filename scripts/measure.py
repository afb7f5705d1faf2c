"""The measured process of a trial. Runs inside the library's env."""

from loaderbench.process.channel import serve
from loaderbench.trial.measure import measure

if __name__ == "__main__":
    serve(measure)
