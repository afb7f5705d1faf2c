"""One of several measured processes, started by torchrun. Runs inside the library's env."""

from loaderbench.process.channel import serve
from loaderbench.process.parentage import die_with_parent
from loaderbench.trial.measure import measure

if __name__ == "__main__":
    die_with_parent()
    serve(measure, reports_success=False)
