"""Add the pages to the app."""

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from settee.service import limits
from settee.service.rooms.cache import RoomCache
from settee.service.web import evening, guest, home, host, views
from settee.service.web.browser import check_form


def install(app: FastAPI) -> None:
    app.state.rooms = RoomCache()
    for router in (home.forms, guest.forms, evening.forms, host.forms):
        app.include_router(
            router,
            include_in_schema=False,
            dependencies=[Depends(check_form)],
            max_body_size=limits.FORM_BYTES,
        )
    for router in (home.pages, views.pages):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("settee.service.web", "static")]))
