"""Build the ASGI app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from settee import __version__
from settee.data import Dataset, build
from settee.data.generated import generate
from settee.recommend import Recommender
from settee.service import access, api, problems
from settee.service.context import Service
from settee.service.fitting import fit_source
from settee.service.guard import Guard
from settee.service.keys import Key
from settee.service.large_bodies import LargeBodies
from settee.service.live import Live
from settee.service.media.library import open_library
from settee.service.metrics import Metrics
from settee.service.settings import Settings
from settee.service.store import Database
from settee.service.subprocesses import BackgroundFit
from settee.service.upkeep import Upkeep
from settee.service.web import site
from settee.support.threads import one_blas_thread


def create_app(
    source: Dataset | Recommender | None = None, settings: Settings | None = None, **options: Any
) -> FastAPI:
    """Build an ASGI app that is ready to answer. With no `source` it serves the generated demo.

    A Dataset is fitted with `options`, unless the database already holds its model.
    """
    return _build_app(prepare(source, settings or Settings(), **options))


def attach_app(settings: Settings, demo: bool) -> FastAPI:
    """Build an app over the model that `prepare` has stored in the database."""
    return _build_app(_connect(settings, demo))


def prepare(source: Dataset | Recommender | None, settings: Settings, **options: Any) -> Service:
    """Open the database, and store a model of `source` unless it holds one."""
    service = _connect(settings, demo=source is None)
    source, database = build(generate()) if source is None else source, service.live.database
    if model := fit_source(database, source, service.demo, settings.same_ids, options):
        model.store(database)
    return service


def replace_data(database: Database, data: Dataset, **options: Any) -> None:
    """Fit a later version of DATA in the background. Every worker then switches to its model."""
    if model := BackgroundFit(fit_source, database, data, False, True, options).result.result():
        model.store(database)


def _connect(settings: Settings, demo: bool) -> Service:
    database = Database(settings.database or ("settee-demo.db" if demo else "settee.db"))
    key = Key.find(database.file.with_suffix(".key") if database.file else Path("settee.key"))
    live = Live(database, settings.refit_every)
    return Service(settings, live, key, Key.find_client(key), Metrics(live), demo)


def _build_app(service: Service) -> FastAPI:
    live = service.live
    live.current()
    if folder := service.settings.library:
        service = replace(service, media=open_library(folder, live.cached_data, service.key.secret))

    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        with one_blas_thread(), app.state.upkeep.running():
            yield
        live.database.close()

    app = FastAPIOffline(  # serves Swagger UI from its own files
        title="Settee",
        version=__version__,
        summary="What should we watch together?",
        lifespan=running,
        static_url="/static/swagger",
        swagger_ui_parameters={"validatorUrl": None},  # else it calls swagger.io
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # paths hold room tokens
        strict_content_type=False,  # /v1 takes no cookies, so a forged form gains nothing
    )
    app.state.service = service
    app.state.upkeep = Upkeep(live, service.metrics.count_refit)
    app.include_router(access.router)
    api.install(app)
    site.install(app)
    problems.install(app)
    app.add_middleware(LargeBodies)
    app.add_middleware(Guard, service=service)
    return app
