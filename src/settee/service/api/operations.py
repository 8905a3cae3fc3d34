"""Health, metrics, status, refits and the export."""

from datetime import UTC, datetime

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from settee.service.api.replies import Status
from settee.service.api.running import EXPORTING, run_while_connected
from settee.service.context import Service
from settee.service.erasure import count_in_use
from settee.service.export import pack
from settee.service.store import journal
from settee.service.store.schema import state

_PROBLEMS = 20  # listed in the status

router = APIRouter(prefix="/v1", tags=["Operations"])
probes = APIRouter(tags=["Probes, with no key"])


@probes.get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@probes.get("/readyz", responses={503: {"description": "The database is not answering."}})
def readiness(request: Request) -> dict[str, str]:
    """The database answers, and this worker has caught up with it."""
    Service.of(request).live.current()
    return {"status": "ready"}


@probes.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    """Metrics, for Prometheus."""
    text = Service.of(request).metrics.render()
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@router.get("/status")
def status(request: Request) -> Status:
    """What is being served."""
    service = Service.of(request)
    now = service.live.snapshot()
    with service.live.database.reading() as connection:
        lease = connection.scalar(sa.select(state.c.refit_lease))
        set_aside, problems = journal.list_set_aside(connection, _PROBLEMS)
    rec, data = now.recommender, now.data
    return Status(
        model=rec.model,
        model_version=now.model.number,
        revision=now.revision,
        fitted_revision=now.model.revision,
        fitted_at=datetime.fromtimestamp(now.model.fitted_at, UTC),
        refitting=lease is not None,
        approach=rec.approach,
        scale=[data.scale.low, data.scale.high],
        people=count_in_use(data.people),
        items=len(data.items),
        ratings=len(data.ratings),
        groups=count_in_use(data.groups),
        guide_end=now.guide_end,
        set_aside=set_aside,
        problems=problems,
        demo=service.demo,
    )


@router.post("/refit", status_code=202, response_class=Response)
def refit(request: Request) -> None:
    """Start a refit now. The old model answers until the new one is ready."""
    Service.of(request).live.ask_for_refit()


@router.get(
    "/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
async def export(request: Request) -> Response:
    """Everything as tidy CSV files in a ZIP archive, with a folder for each room."""
    packed = await run_while_connected(request, EXPORTING, lambda: pack(Service.of(request).live))
    headers = {"Content-Disposition": 'attachment; filename="settee-export.zip"'}
    return Response(packed, headers=headers, media_type="application/zip")
