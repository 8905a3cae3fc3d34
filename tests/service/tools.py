"""A real server process, a phone without a browser, and a few short cuts."""

import io
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from html import unescape
from pathlib import Path
from zipfile import ZipFile

import httpx2
import pytest
from starlette.testclient import TestClient

from settee.service.store import sign_ins

KEY = "a-key-for-tests"
KEYED = {"Authorization": f"Bearer {KEY}"}
LOCAL = "http://127.0.0.1"
ONLY_SQLITE = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
AWKWARD = ["<script>alert(1)</script>", "'; drop table votes; --", '"><img src=x> {{7*7}} %s']


def needs(thing, reason):
    """Skip without it, but never in CI."""
    if not thing:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status=422):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def picks(client, **question):
    return [pick["item"] for pick in ok(client.post("/v1/recommend", json=question))["picks"]]


def result(client, route="recommend", **question):
    """An answer, without the model and revision that it names."""
    answer = ok(client.post(f"/v1/{route}", json=question))
    return {k: v for k, v in answer.items() if k not in ("model", "model_version", "revision")}


def exported(client):
    with ZipFile(io.BytesIO(client.get("/v1/export").content)) as archive:
        return {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}


def refit(client):
    ok(client.post("/v1/refit"))
    client.upkeep.refit_if_due()


class Server:
    """`settee serve` on a free loopback port, with all that it prints kept in `log`."""

    def __init__(self, folder, *arguments, key=KEY, wait=True):
        descriptor, name = tempfile.mkstemp(".log", dir=folder)
        self._log = Path(name)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "settee", "serve", "--port", "0", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"SETTEE_API_KEY": key},
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)
        self.client = httpx2.Client(headers=KEYED, timeout=120, trust_env=False)
        self._wait = wait

    @property
    def log(self):
        return self._log.read_text()

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log
            if found := re.search(
                r"Settee is at (http://[\d.:]+).*\n.* (\S+/signin/\S+)", self.log
            ):
                self.sign_in = found[2]
                self.url = self.client.base_url = found[1]
                try:
                    return self.client.get("/readyz").is_success
                except httpx2.ConnectError:
                    return False
            return False

        try:
            eventually(answers, 300)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __enter__(self):
        return self.ready() if self._wait else self

    def __exit__(self, *_):
        self.client.close()
        self.process.kill()
        self.process.wait()


class Phone:
    """Reads pages and sends their forms, as a browser without JavaScript would."""

    def __init__(self, worker, room=None, address="127.0.0.1", base=LOCAL):
        headers = {"Accept": "text/html"}
        self.client = TestClient(worker.app, base, headers=headers, client=(address, 1))
        self.room, self.taps = room, 0
        if (address, base) == ("127.0.0.1", LOCAL) and room is None:  # the operator's own browser
            self.client.get(f"/signin/{sign_ins.issue(worker.live.database)}")
        self.page = self.client.get("/").text
        self.token = field(self.page, "form_token")

    def open(self, **form):
        response = self.client.post("/rooms", data={"form_token": self.token, **form})
        self.room, self.page = response.url.path if response.is_success else None, response.text
        return response

    def see(self, place=""):
        return self._show(self.client.get(self.room + place))

    def send(self, action, /, files=None, **form):
        data = {"form_token": self.token, **form}
        return self.client.post(f"{self.room}/{action}", data=data, files=files)

    def do(self, action, /, **form):
        return self._show(self.send(action, **form))

    def press(self, label, /, **typed):
        """Press the first button on the page last seen whose words start with `label`."""
        for action, form in re.findall(r'<form [^>]*action="(.*?)"(.*?)</form>', self.page, re.S):
            for attributes, text in re.findall(r"<button(.*?)>(.*?)</button>", form, re.S):
                spoken = words(re.sub(r'aria-hidden="true">[^<]*', ">", text))
                if spoken.replace(" :", ":").startswith(label):
                    data, self.taps = defaultdict(list), self.taps + 1
                    for tag in (*re.findall(r'<input type="hidden".*?>', form), attributes):
                        for name, value in re.findall(r'name="(\w+)" value="(.*?)"', tag):
                            data[name].append(unescape(value))
                    return self.client.post(unescape(action), data={**data, **typed})
        raise AssertionError(f"No button {label!r} in: {words(self.page)}")

    def tap(self, label, /, **typed):
        return self._show(self.press(label, **typed))

    def _show(self, response):
        assert response.is_success, words(response.text)
        self.page = response.text
        return self.page


def field(page, name):
    return unescape(re.search(rf'name="{name}" value="([^"]*)"', page)[1])


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())
