"""Health, metrics, status, refits and the export."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from settee.ingest import csv_text, write_tables
from settee.service.api.replies import Status
from settee.service.context import Service
from settee.service.erasure import compact
from settee.service.rooms import archive
from settee.service.store.models import scratch_folder
from settee.service.store.schema import state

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
    with service.live.database.reading() as connection:
        found = connection.execute(state.select()).one()
    rec = service.live.current()
    data = compact(rec.data)
    return Status(
        revision=found.revision,
        fitted_revision=found.fitted,
        refitting=found.refit_lease is not None,
        model=rec.model,
        approach=rec.approach,
        scale=[data.scale.low, data.scale.high],
        demo=service.demo,
        **{name: len(getattr(data, name)) for name in ("people", "items", "ratings", "groups")},
    )


@router.post("/refit", status_code=202, response_class=Response)
def refit(request: Request) -> None:
    """Start a refit now. The old model answers until the new one is ready."""
    Service.of(request).live.ask_for_refit()


@router.get(
    "/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def export(request: Request) -> Response:
    """Everything as tidy CSV files in a ZIP archive, with a folder for each room."""
    live, packed = Service.of(request).live, io.BytesIO()
    data = compact(live.current().data)
    with scratch_folder() as folder, ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
        write_tables(data, folder / "all")
        for path in sorted((folder / "all").iterdir()):
            zipped.write(path, path.name)
        with live.database.reading() as connection:
            for name, rows in archive.export(connection, data):
                zipped.writestr(name, csv_text(rows))
    headers = {"Content-Disposition": 'attachment; filename="settee-export.zip"'}
    return Response(packed.getvalue(), headers=headers, media_type="application/zip")
