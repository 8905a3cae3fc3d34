"""Run the app under uvicorn, in this process or in several that share one socket."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from settee.service.app import attach_app
from settee.service.settings import Settings

_PRIVATE_NETWORKS = "127.0.0.0/8,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7"


def serve(settings: Settings, demo: bool, listener: socket.socket, workers: int) -> None:
    """Serve the model that the database holds, until a signal comes."""
    options: dict[str, Any] = {
        "factory": True,
        "workers": workers,
        # No access log and no WebSocket log: paths hold room tokens and people's ids.
        "access_log": False,
        "ws": "none",
        "log_level": "warning",
        "server_header": False,
        "timeout_keep_alive": 75,
        "timeout_graceful_shutdown": 10,
        "timeout_worker_healthcheck": 300,  # loading a large model is no hang
    }
    if settings.public_url:  # there is a proxy, so take each visitor's address from its headers
        options["forwarded_allow_ips"] = os.environ.get("FORWARDED_ALLOW_IPS", _PRIVATE_NETWORKS)
    start = partial(_start_worker, settings, demo)
    if workers == 1:
        uvicorn.Server(uvicorn.Config(start, **options)).run([listener])
        return
    with TemporaryDirectory(prefix="settee-metrics-") as folder:
        Multiprocess(uvicorn.Config(partial(start, Path(folder)), **options), [listener]).run()


def log_to_stderr() -> None:
    log = logging.getLogger("settee")
    if not log.handlers:
        log.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.setLevel(logging.INFO)


def _start_worker(settings: Settings, demo: bool, counts: Path | None = None) -> FastAPI:
    if parent := multiprocessing.parent_process():

        def stop_with_parent() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=stop_with_parent, daemon=True).start()
    log_to_stderr()
    app = attach_app(settings, demo)
    if counts:
        app.state.service.metrics.pool(counts)
    gc.collect()
    gc.freeze()  # else each full collection stops every answer to walk all that was imported
    return app
