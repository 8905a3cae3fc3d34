"""A recommendation over HTTP, against the library call plus twice an empty route."""

import atexit
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection

from benchmarks.harness import Row, Shape, Side, Work, within

REQUESTS = 200
KEY = "benchmark"


def serve(model) -> int:
    """Start `settee serve` on a new database, and give its port once it answers."""
    database = tempfile.mkdtemp(dir=model.parent) + "/settee.db"
    server = subprocess.Popen(
        [sys.executable, "-m", "settee", "serve", model, "--port", "0", "--database", database],
        env=os.environ | {"SETTEE_API_KEY": KEY},
        stderr=subprocess.PIPE,
        text=True,
    )
    atexit.register(server.kill)
    port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
    while server.poll() is None:
        try:
            Connection(port).ask("GET", "/readyz")
            break
        except ConnectionRefusedError:
            time.sleep(0.05)
    return port


class Connection(HTTPConnection):
    def __init__(self, port: int):
        super().__init__("127.0.0.1", port)

    def ask(self, method, path, body=None):
        self.request(method, path, body, {"Authorization": f"Bearer {KEY}"})
        response = self.getresponse()
        assert response.status < 300, response.read()
        return response.read()


class Client(Connection):
    """One kept-alive connection to a `settee serve` of this shape's default model."""

    def __init__(self, shape: Shape):
        import settee

        model = shape.folder / "http.settee"
        if not model.exists():
            settee.fit(shape.dataset()).save(model)
        self.rec = settee.load(model)
        self.groups = shape.groups(REQUESTS).astype(str).tolist()
        super().__init__(serve(model))


def scores(results):
    return [pick["score"] for result in results for pick in result["picks"]]


def over_http(shape: Shape) -> Work:
    client = Client(shape)
    bodies = [json.dumps({"members": members}).encode() for members in client.groups]
    return Work(
        lambda: [client.ask("POST", "/v1/recommend", body) for body in bodies],
        lambda answers: scores(map(json.loads, answers)),
    )


def allowance(shape: Shape) -> Work:
    """The library gives the same result, with its reasons, as a dict."""
    from settee.support.threads import one_blas_thread

    client = Client(shape)

    def run():
        for _ in range(2 * REQUESTS):
            client.ask("GET", "/healthz")
        with one_blas_thread():  # as in the service
            return [client.rec.recommend(members).to_dict() for members in client.groups]

    return Work(run, scores)


ROWS = [
    Row(
        "http-recommend",
        over_http,
        (Side("library + 2 empty routes", allowance, peer=False),),
        {"ml-latest-small": 1, "1m": 1},
        within(1e-4),
    )
]
