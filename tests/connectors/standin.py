"""What the stand-in media servers share: an invented library, and an HTTP server on loopback."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "5e77ee5ec2e75e77ee5ec2e75e77ee00"
JPEG = b"\xff\xd8\xff\xe0"
LONG_AGO = datetime(2024, 1, 1, tzinfo=UTC)
SCORES = {"G": 0, "TV-Y": 0, "PG": 10, "PG-13": 13, "R": 17}  # as in Jellyfin's table for the US


@dataclass
class Title:
    number: int
    name: str
    year: int = 2020
    certificate: str | None = "G"
    genres: tuple = ("Comedy",)
    minutes: int = 95
    imdb: str | None = None
    library: str = "Films"
    episodes: int | None = None  # None for a film
    tags: tuple = ()
    cast: tuple = ("Ann Actor", "Bob Player")
    overview: str = "An invented plot."
    rating: float = 7.1
    saved: datetime = LONG_AGO


@dataclass
class State:
    """One person's data about one title."""

    played: bool = False
    episodes: int = 0  # played, from the first
    favourite: bool = False
    rating: float | None = None
    time: datetime = LONG_AGO


@dataclass
class Person:
    name: str
    limit: int | None = None
    blocked_tags: tuple = ()
    hidden_libraries: tuple = ()
    states: dict = field(default_factory=dict)  # by the title's number


def family():
    """Three people, six films and two series."""
    titles = [
        Title(1, "The Amber Ferry", 2019, imdb="tt9000001", genres=("Family", "Adventure")),
        Title(2, "Night Harbour", 2021, "R", ("Crime",), 131, imdb="tt9000002"),
        Title(3, "Paper Moons", 2023, "PG", imdb="tt9000003"),
        Title(4, "Spider Hollow", 2022, tags=("spiders",), imdb="tt9000004"),
        Title(5, '=Quote "Me", Twice', 2024),
        Title(6, "Our Wedding", 2015, library="Private"),
        Title(7, "Moth Club", 2020, "TV-Y", library="Shows", episodes=3, imdb="tt9000007"),
        Title(8, "Low Tide", 2018, library="Shows", episodes=2, imdb="tt9000008"),
    ]
    later = LONG_AGO + timedelta(days=9)
    ada = {
        1: State(played=True, rating=9, time=later),
        2: State(time=later),  # begun, and not finished
        6: State(played=True),
        7: State(episodes=1),
        8: State(episodes=2),
    }
    bo = {2: State(played=True, favourite=True), 3: State(favourite=True)}
    kit = Person("Kit", 7, ("spiders",), ("Private",))
    return titles, [Person("Ada", states=ada), Person("Bo", states=bo), kit]


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # with names in lower case
    body: object


class StandIn:
    """Subclasses give `answer`. `fault(request, status, reply)` may replace a checked reply."""

    def __init__(self, titles, people, spec=None):
        self.titles = {title.number: title for title in titles}
        self.people, self.spec = people, spec
        self.requests, self.violations, self.rows_sent = [], [], 0
        self.fault = None
        self.page_limit = 10**9
        self.playlists, self.started = {}, []

    def save(self, title, **changes):
        """Add or edit a title."""
        vars(title).update(changes, saved=datetime.now(UTC))
        self.titles[title.number] = title

    def page(self, rows, start, size):
        rows = rows[start : start + min(size, self.page_limit)]
        self.rows_sent += len(rows)
        return rows

    @property
    def writes(self):
        return [r for r in self.requests if r.method != "GET" or r.path.startswith("/player")]

    def __enter__(self):
        standin = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle_any(self):
                with suppress(ConnectionError):
                    standin._handle(self)

            do_GET = do_POST = do_PUT = do_DELETE = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, self.violations[0]

    def _handle(self, handler):
        url, headers = urlsplit(handler.path), {k.lower(): v for k, v in handler.headers.items()}
        sent = handler.rfile.read(int(headers.get("content-length", 0)))
        body = json.loads(sent) if sent else None
        request = Request(handler.command, url.path, dict(parse_qsl(url.query)), headers, body)
        self.requests.append(request)
        status, reply, extra = 500, b"", {}
        try:
            assert KEY not in handler.path, "the key is in a URL"
            status, reply = self.answer(request)
            if self.spec and status < 300:
                self.spec.check(request.method, request.path, request.query, body, status, reply)
        except Exception as error:
            self.violations.append(f"{request.method} {handler.path}: {error!r}"[:600])
        match self.fault and self.fault(request, status, reply):
            case "hang":
                handler.close_connection = True
                time.sleep(0.5)
                return
            case "cut":
                handler.close_connection, extra = True, {"Content-Length": 10**6}
            case (status, reply, extra):
                pass
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        handler.send_response(status)
        for name, value in ({"Content-Length": len(content)} | extra).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(content)
