"""The command beside huggingface_hub, on the real Hub. IWMF_PURIFY names the command."""

import http.server
import os
import socket
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download, scan_cache_dir, snapshot_download

MODEL = "google/ddpm-cifar10-32"
WEIGHTS = "diffusion_pytorch_model.safetensors"
FILES = ["config.json", "model_index.json", "scheduler_config.json", WEIGHTS]
FACE = Path(__file__).resolve().parents[2] / "examples" / "sample" / "face.png"
CERTIFICATES = ["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"]


def purify(cache, environment=os.environ, **variables):
    output = cache.with_suffix(".png")
    command = [os.environ["IWMF_PURIFY"], FACE, "-o", output, "--model", MODEL, "--any-size", "--seed", "1"]
    variables = {**environment, "HF_HUB_CACHE": str(cache), **variables}
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=1800, check=False), output


def picture(cache, **variables):
    ended, output = purify(cache, **variables)
    assert ended.returncode == 0, ended.stderr
    return output.read_bytes()


def stored(cache):
    """Each file and link of the model, and what would change if it were written again."""
    files = (file for file in cache.glob("models--*/**/*") if not file.is_dir())
    return {file.relative_to(cache): (file.lstat().st_ino, file.lstat().st_mtime_ns) for file in files}


def read_offline(cache):
    assert not scan_cache_dir(cache).warnings
    paths = (Path(hf_hub_download(MODEL, name, cache_dir=cache, local_files_only=True)) for name in FILES)
    return {path.relative_to(cache): path.read_bytes() for path in paths}


def test_each_client_uses_the_cache_of_the_other(tmp_path):
    ours, theirs, mixed = tmp_path / "ours", tmp_path / "theirs", tmp_path / "mixed"
    expected = picture(ours)
    before = stored(ours)
    snapshot_download(MODEL, cache_dir=ours, allow_patterns=FILES)
    assert before.items() <= stored(ours).items()

    snapshot_download(MODEL, cache_dir=theirs, allow_patterns=FILES)
    before = stored(theirs)
    assert picture(theirs) == expected
    assert picture(theirs, HF_HUB_OFFLINE="1") == expected
    assert stored(theirs) == before

    # diffusers' UNet2DModel.from_pretrained fetches only these.
    snapshot_download(MODEL, cache_dir=mixed, allow_patterns=["config.json", WEIGHTS])
    before = stored(mixed)
    assert picture(mixed) == expected
    assert before.items() < stored(mixed).items()
    assert read_offline(ours) == read_offline(theirs) == read_offline(mixed)


@pytest.fixture
def private_server(tmp_path):
    """Answers 404 over TLS, with a certificate that is its own authority."""
    (tmp_path / "trusted").mkdir()
    certificate, key = tmp_path / "trusted" / "server.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run(request + subject, check=True)
    subprocess.run(["openssl", "rehash", certificate.parent], check=True)

    class NotFound(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), NotFound) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"https://127.0.0.1:{server.server_port}", certificate
        server.shutdown()


def test_certificate_variables(tmp_path, private_server):
    endpoint, certificate = private_server

    def complaint(**variables):
        return purify(tmp_path / "cache", {"HF_ENDPOINT": endpoint}, **variables)[0].stderr

    assert "certificate is not trusted" in complaint()
    for name in CERTIFICATES:
        assert "HTTP 404" in complaint(**{name: str(certificate.parent if name == "SSL_CERT_DIR" else certificate)})
    assert "HTTP 404" in complaint(REQUESTS_CA_BUNDLE=str(certificate.parent))
    assert "cannot read the certificates in absent.pem" in complaint(SSL_CERT_FILE="absent.pem")


def test_a_silent_server_is_given_up_on(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        ended, _ = purify(tmp_path / "cache", {"HF_ENDPOINT": endpoint}, HF_HUB_ETAG_TIMEOUT="1")
    assert "Timeout" in ended.stderr
    assert "6 tries" in ended.stderr
