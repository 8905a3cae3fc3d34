"""The objects that all routes share."""

from dataclasses import dataclass

from starlette.requests import Request

from settee.service.keys import Key
from settee.service.live import Live
from settee.service.media.library import MediaLibrary
from settee.service.metrics import Metrics
from settee.service.settings import Settings


@dataclass(frozen=True)
class Service:
    settings: Settings
    live: Live
    key: Key
    client_key: Key | None
    metrics: Metrics
    demo: bool
    media: MediaLibrary | None = None

    @staticmethod
    def of(request: Request) -> "Service":
        service: Service = request.app.state.service
        return service
