"""The scenario of `check -- COMMAND`: starts the command, and waits until it has been examined."""

import subprocess
import time

from loaderbench.model.diagnoses import BEGUN, DONE, LONGEST_START_S, CheckTask
from loaderbench.model.locations import attaching_variables
from loaderbench.model.secrets import shown_command
from loaderbench.model.watching import CHECKS
from loaderbench.worker.channel import Channel


def run(task: CheckTask, channel: Channel) -> str:
    """Returns what went amiss. The runner then ends all of the command's processes."""
    variables = attaching_variables() | {CHECKS: str(channel.folder)}
    try:
        process = subprocess.Popen(task.command, env=variables)
    except OSError as error:
        return f"cannot run {shown_command(task.command[:1]).text}: {error.strerror}"
    ends, has_begun = time.monotonic() + LONGEST_START_S, False
    while not (task.folder / DONE).exists():
        if not has_begun and (has_begun := (task.folder / BEGUN).exists()):
            ends = time.monotonic() + task.budget_s
        if (code := process.poll()) is not None:
            before = "" if has_begun else " before it asked a DataLoader for a batch to train on"
            return f"your command exited with code {code}{before}"
        if time.monotonic() > ends:
            return "" if has_begun else f"your command asked for no batch in {LONGEST_START_S} s"
        time.sleep(0.05)
    return ""
