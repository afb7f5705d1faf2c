import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from images import class_files
from layouts import tar_of, under
from loaderbench.errors import UserError
from loaderbench.workflow.plan.catalogue import read_yaml
from prepared import Prepared
from runs import ROOT

ARCHIVE = tar_of(under("set/train", class_files(6)), "gz")
CHECKSUM = f"sha256:{hashlib.sha256(ARCHIVE).hexdigest()}"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Plays its `script` of faults, and after that serves the archive."""
    monkeypatch.setenv("LOADERBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda _seconds: None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            running.paths.append(self.path)
            step = running.script.pop(0) if running.script else 200
            self.send_response(200 if step == "cut" else step)
            self.send_header("Location", "/moved")
            self.send_header("Content-Length", len(ARCHIVE))
            self.end_headers()
            self.wfile.write(ARCHIVE[:100] if step == "cut" else ARCHIVE)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.script, running.paths = [], []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield running
        running.shutdown()


def test_a_download_survives_faults_shows_progress_and_happens_once(server, capfd):
    server.script += [503, "cut", 302]
    download = [{"url": f"{server.url}/set.tgz", "checksum": CHECKSUM}]
    assert Prepared(download=download).manifest["samples"] == 6
    assert "100%" in capfd.readouterr().err
    assert Prepared(download=download, samples=3).manifest["samples"] == 3
    assert server.paths == ["/set.tgz"] * 3 + ["/moved"]


def test_a_server_that_keeps_failing_is_named(server):
    server.script += [404] * 9
    with pytest.raises(UserError, match=r"could not download .*set.tgz in 4 tries \(404"):
        Prepared(download=[{"url": f"{server.url}/set.tgz", "checksum": CHECKSUM}])


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("imagenette", "imagenette2.tgz"),
        ("cifar10", "cifar-10-binary.tar.gz"),
        ("coco-val", "val2017.zip"),
    ],
)
def test_a_named_dataset_refuses_other_content_from_its_mirror(server, tmp_path, name, file):
    built_in = read_yaml(ROOT / "config" / "config.yaml")["datasets"][name]
    with pytest.raises(UserError, match="does not have the checksum"):
        Prepared(**built_in, mirror=f"{server.url}/mirror/")
    assert set(server.paths) == {f"/mirror/{file}"}
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
