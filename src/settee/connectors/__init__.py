"""Connectors to media servers. They sync a Jellyfin or Plex library into a tidy folder."""

from settee.connectors.base import MediaServer, Player
from settee.connectors.snapshot import Connection, find_connection
from settee.connectors.sync import SERVERS, SyncSummary, connect, open_server, resync

__all__ = [
    "SERVERS",
    "Connection",
    "MediaServer",
    "Player",
    "SyncSummary",
    "connect",
    "find_connection",
    "open_server",
    "resync",
]
