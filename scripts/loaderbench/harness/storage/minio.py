"""A real MinIO on loopback, which lives for one job."""

import http.client
import re
import secrets
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.locations import minio_program
from loaderbench.system.linux import describe_exit, die_with_parent
from loaderbench.system.scratch import scratch_folder

BUCKET = "loaderbench"
START_LIMIT_S = 60
START_ATTEMPTS = 3
_METRIC = re.compile(r"^minio_api_requests_(total|traffic_sent_bytes)\{.*\} (\S+)$", re.MULTILINE)


@dataclass(frozen=True)
class Minio:
    pid: int
    port: int
    access_key: str
    secret_key: str = field(repr=False)

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def traffic(self) -> dict[str, float]:
        """The S3 requests answered and bytes sent so far.

        Unlike v2, these metrics are not cached.
        """
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", "/minio/metrics/v3/api/requests")
            metrics = connection.getresponse().read().decode()
        totals: Counter[str] = Counter()
        for name, value in _METRIC.findall(metrics):
            totals[name] += round(float(value))
        return {"requests": totals["total"], "bytes": totals["traffic_sent_bytes"]}


@contextmanager
def running_minio(data: Path) -> Iterator[Minio]:
    """Runs MinIO with keys that are new at each start, and that never reach a disk."""
    data.mkdir(parents=True, exist_ok=True)
    with scratch_folder() as home:
        log = Path(home, "log")
        # Another program can take a free port before the server binds it.
        for _attempt in range(START_ATTEMPTS):
            process, server = _start(data, log)
            try:
                if _becomes_ready(process, server.port):
                    with _must_outlast(process):
                        yield server
                    return
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(5)
                process.kill()
                process.wait()
        raise UserError(f"MinIO did not start on {data}:\n{log.read_text()[-1000:]}")


@contextmanager
def _must_outlast(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """What a loader did without its server is no result of that loader's."""
    try:
        yield
    except Exception:
        if process.poll() is None:
            raise
    if (code := process.poll()) is not None:
        raise UserError(f"MinIO was lost: {describe_exit(code)}. The same command carries on.")


def _start(data: Path, log: Path) -> tuple["subprocess.Popen[bytes]", Minio]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    access_key, secret_key = secrets.token_hex(8), secrets.token_hex(20)
    program = minio_program() or "minio"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", "."],
            cwd=data,  # in an argument, MinIO would expand "{1...4}"
            env={
                "HOME": str(log.parent),
                "MINIO_ROOT_USER": access_key,
                "MINIO_ROOT_PASSWORD": secret_key,
                "MINIO_UPDATE": "off",
                "MINIO_BROWSER": "off",
                "MINIO_CALLHOME_ENABLE": "off",
                "MINIO_SCANNER_SPEED": "slowest",
                "MINIO_PROMETHEUS_AUTH_TYPE": "public",
                "MINIO_CI_CD": "on",  # otherwise it may refuse a folder on the root disk
            },
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=die_with_parent,
        )
    return process, Minio(process.pid, port, access_key, secret_key)


def _becomes_ready(process: "subprocess.Popen[bytes]", port: int) -> bool:
    deadline = time.monotonic() + START_LIMIT_S
    while process.poll() is None and time.monotonic() < deadline:
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection("127.0.0.1", port, timeout=2)) as connection,
        ):
            connection.request("GET", "/minio/health/cluster")
            if connection.getresponse().status == http.HTTPStatus.OK:
                return True
        time.sleep(0.05)
    return False
