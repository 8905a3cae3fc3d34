"""python serves.py SETTEE MODEL GROUP: an installed Settee serves its pages and one answer."""

import json
import os
import socket
import subprocess
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

settee, model, group = sys.argv[1:]
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
address, key = f"http://127.0.0.1:{port}", os.urandom(16).hex()
fetch = build_opener(ProxyHandler({})).open
command = [settee, "serve", model, "--port", str(port), "--database", f"sqlite:///{model}.db"]
server = subprocess.Popen(command, env={**os.environ, "SETTEE_API_KEY": key})
try:
    for _ in range(240):
        try:
            fetch(f"{address}/readyz")
            break
        except OSError:
            time.sleep(0.5)
    assert b"<html" in fetch(address).read()
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    question = Request(f"{address}/v1/recommend", json.dumps({"group": group}).encode(), headers)
    assert len(json.load(fetch(question))["picks"]) == 10
finally:
    server.terminate()
    server.wait()
