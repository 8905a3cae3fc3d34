"""The service behind a real nginx, on loopback."""

import re
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

from tests.service.tools import KEY, KEYED, eventually, field, needs, ok

pytestmark = pytest.mark.slow
MANUAL = Path(__file__).parents[2] / "docs" / "service.md"
BARE = "server { listen 443; location / { proxy_pass http://127.0.0.1:8000; } }"


@pytest.fixture
def proxied(server, saved, tmp_path):
    """Starts Settee behind an nginx `server` block. Gives it, its URL and a maker of visitors."""
    nginx = shutil.which("nginx")
    needs(nginx, "nginx is not on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def start(block, *arguments):
        url = f"{'https' if 'ssl' in block else 'http'}://localhost:{port}"
        running = server(saved, *(each.format(url) for each in map(str, arguments)))
        block = block.replace("listen 443", f"listen 127.0.0.1:{port}")
        block = block.replace("http://127.0.0.1:8000", running.url)
        block = block.replace("/etc/ssl/settee", str(tmp_path))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
        main = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {block} }}")
        trust = ssl.create_default_context(cafile=make_certificate(tmp_path))
        process = subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        stack.callback(process.wait)
        stack.callback(process.kill)

        def visitor(address="127.0.0.1"):
            transport = httpx2.HTTPTransport(verify=trust, local_address=address)
            headers = {"Accept": "text/html", "Origin": url}
            client = httpx2.Client(base_url=url, transport=transport, headers=headers, timeout=120)
            return stack.enter_context(client)

        eventually(lambda: process.poll() is not None or socket_is_open(port))
        return running, url, visitor

    with ExitStack() as stack:
        yield start


def socket_is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def make_certificate(folder):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem"
    subprocess.run(f"{command} {names}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


def open_room(visitor, **form):
    token = field(visitor.get("/").text, "form_token")
    return visitor.post("/rooms", data={"form_token": token, **form})


def test_with_the_manuals_configuration(proxied):
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
    running, url, visitor = proxied(block, "--public-url", "{}", "--guest-rate", 1, "--workers", 2)
    assert running.sign_in.startswith(f"{url}/signin/")
    assert open_room(visitor("127.0.0.2")).status_code == 422

    host = visitor("127.0.0.3")
    assert "Secure" in host.get(running.sign_in).headers["set-cookie"]
    assert visitor("127.0.0.4").get(running.sign_in).status_code == 403
    room = open_room(host).headers["location"]
    page = host.get(room, follow_redirects=True)
    assert url + room in page.text
    assert "Secure" in page.headers["set-cookie"]

    flood = visitor("127.0.0.5")
    assert 429 in {flood.get("/v1/status").status_code for _ in range(60)}
    assert visitor("127.0.0.6").get(room, follow_redirects=True).is_success
    rows = [{"person": f"p{n}", "item": "1", "rating": 3} for n in range(30_000)]  # over 1 MB
    assert ok(host.post("/v1/ratings", json=rows, headers=KEYED))["changed"] == len(rows)
    assert host.get("/metrics").status_code == 404


def test_a_bare_proxy_pass_makes_nobody_the_operator(proxied):
    running, _, visitor = proxied(BARE)
    stranger = visitor()
    del stranger.headers["Origin"]
    assert open_room(stranger).status_code == 422
    assert stranger.get("/v1/export").status_code == 401
    assert open_room(stranger, key=KEY).status_code == 303
    assert "--public-url" in open_room(visitor(), key=KEY).text  # a browser names its origin
    assert KEY not in running.log


def test_a_bare_proxy_pass_works_with_a_public_url(proxied):
    running, url, visitor = proxied(BARE, "--public-url", "{}")
    assert open_room(visitor()).status_code == 422
    host = visitor()
    host.get(running.sign_in)
    room = open_room(host).headers["location"]
    page = host.get(room, follow_redirects=True).text
    assert url + room in page
    assert "127.0.0.1" not in page
