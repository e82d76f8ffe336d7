import shutil
import ssl
import subprocess
import threading

import pytest

from mt_connectors.local.download import fetch_bytes
from mt_connectors.protocol import EngineError
from tests.mt_connectors.local.storage import MockModelHost
from tests.platforms import skip_on_wine

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="the openssl command is not installed")


@pytest.fixture
def https_url(tmp_path, monkeypatch):
    """The URL of a file on a server whose self-signed certificate is `tmp_path / "certificate.pem"`."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    arguments = [*command.split(), "subjectAltName=IP:127.0.0.1", "-out", certificate.name, "-keyout", key.name]
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)  # On Windows, its arguments are ANSI.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with MockModelHost() as host:
        host.socket, host.files["/file"] = context.wrap_socket(host.socket, server_side=True), b"hello"
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield f"{host.url.replace('http', 'https')}/file"
        host.shutdown()


def test_untrusted_certificate_is_rejected(https_url):
    with pytest.raises(EngineError, match="not trusted; add its issuer"):
        fetch_bytes(https_url)


@skip_on_wine("Wine 8's CertCreateCertificateChainEngine rejects the configuration structure of Windows 8 and later")
def test_certificate_in_ssl_cert_file_is_accepted(https_url, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
    assert fetch_bytes(https_url) == b"hello"
