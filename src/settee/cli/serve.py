"""settee serve"""

import errno
import socket
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from settee.cli.arguments import FitArguments, load_or_fit
from settee.cli.inputs import Reading, read_data
from settee.cli.output import say
from settee.support.errors import SetteeError, check_range, require

if TYPE_CHECKING:
    from settee.data import Dataset
    from settee.recommend import Recommender

_NEEDED = (
    "uvicorn",
    "fastapi_offline",
    "sqlalchemy",
    "alembic",
    "psycopg",
    "prometheus_client",
    "segno",
)


def run(
    *data: str,
    host: str = "127.0.0.1",
    port: int = 8000,
    public_url: str | None = None,
    workers: int = 1,
    database: Annotated[str | None, Parameter(env_var="SETTEE_DATABASE")] = None,
    refit_every: float | None = None,
    same_ids: Annotated[bool, Parameter(negative="")] = False,
    sync_every: float = 900,
    rate: float | None = None,
    guest_rate: float | None = None,
    fitting: FitArguments | None = None,
    reading: Reading | None = None,
) -> None:
    """Run the HTTP API and the pages for phones.

    For example:
        settee serve
        settee serve films home --host 0.0.0.0
        settee serve tv.settee --database postgresql://settee@db/settee

    Args:
        data: A folder, files or a saved model. With none, a demo of generated films.
        host: The address to listen on. 0.0.0.0 opens the service to the home network.
        port: The port to listen on; 0 takes a free one.
        public_url: Where browsers reach the service behind a proxy, such as https://tv.example.
        workers: How many processes answer on this port.
        database: sqlite:///FILE or postgresql://... By default settee.db in this folder.
        refit_every: Refit this many seconds after any write. By default, once 2% of the rows
            are new, or after a day. Writes count in answers at once, either way.
        same_ids: Keep the database's rows although DATA looks like other data.
        sync_every: Seconds between syncs of a folder that `settee connect` wrote; 0 for none.
        rate: Requests a second from one address with the key; 5,000 by default.
        guest_rate: Requests a second from one address without it; 50 by default.
    """
    for module in _NEEDED:
        require(module, "serve")
    from settee.connectors.snapshot import read_stamp
    from settee.service import Settings, server
    from settee.service.app import prepare, replace_data
    from settee.service.media.schedule import SyncSchedule
    from settee.service.store import sign_ins

    check_range("--workers", workers, 1, 256, whole=True)
    check_range("--sync-every", sync_every, 0)
    libraries = [name for name in data if read_stamp(Path(name))]
    schedule = SyncSchedule(list(map(Path, libraries)), sync_every)
    given = _given(refit_every=refit_every, same_ids=same_ids, rate=rate, guest_rate=guest_rate)
    given |= _given(library=next(iter(libraries), None))
    server.log_to_stderr()
    with _bind(host, port) as listener:  # before a long fit, to find a taken port at once
        here, home = _urls(*listener.getsockname()[:2])
        settings = Settings(database=database, public_url=public_url, home_address=home, **given)
        source, options = _read_source(list(data), reading, fitting)
        service = prepare(source, settings, **options)
        del source  # the workers load the stored model
        public, token = settings.public_url, sign_ins.issue(service.live.database)
        elsewhere = f"On the home network: {home}" if home else None
        elsewhere = f"Through the proxy: {public}" if public else elsewhere
        say(
            f"Settee is at {here}" + (", with generated demo films." if service.demo else ""),
            f"To host a room, open this link (it works once): {public or here}/signin/{token}",
            elsewhere or "For phones at home, add --host 0.0.0.0",
            f"Database: {service.live.database.name}",
            f"The key for /v1 is in {service.key.location}",
        )
        service.live.database.close()

        def reload() -> None:
            replace_data(service.live.database, read_data(list(data), reading), **options)

        with schedule.running(reload):
            server.serve(settings, service.demo, listener, workers)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _read_source(
    data: list[str], reading: Reading | None, fitting: FitArguments | None
) -> "tuple[Dataset | Recommender | None, dict[str, Any]]":
    from settee.bundle import is_bundle

    if any(map(is_bundle, data)):
        return load_or_fit(data, reading, fitting), {}
    return read_data(data, reading) if data else None, _given(**vars(fitting or FitArguments()))


def _bind(host: str, port: int) -> socket.socket:
    """Bind a socket, which refuses connections until the server listens on it."""
    check_range("--port", port, 0, 65535, whole=True)
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise SetteeError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another {option}."
        ) from None
    return listener


def _urls(address: str, port: int) -> tuple[str, str | None]:
    """Find the service's URL on this computer, and on the local network if it listens there."""

    def url(host: str) -> str:
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    if not ip_address(address).is_unspecified:
        return url(address), None if ip_address(address).is_loopback else url(address)
    import psutil

    working = [name for name, card in psutil.net_if_stats().items() if card.isup]
    found = [
        each.address
        for name in working
        for each in psutil.net_if_addrs().get(name, ())
        if each.family == socket.AF_INET and not each.address.startswith(("127.", "169.254."))
    ]
    # Home routers hand out 192.168 or 10; containers and tunnels mostly take the rest.
    found.sort(key=lambda host: (not host.startswith("192.168."), not host.startswith("10.")))
    return url("::1" if ":" in address else "127.0.0.1"), url(found[0]) if found else None
