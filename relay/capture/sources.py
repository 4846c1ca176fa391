"""Which source reads which job."""

from importlib import import_module

from relay.capture import spool
from relay.capture.proposal import Job, Source
from relay.capture.settings import Settings

_MODULES = {"markers": "markers.source", "files": "failures", "classifier": "classifier.source"}

LAST_STAGE = 1


def named(name: str) -> Source:
    source: Source = import_module(f"relay.capture.{_MODULES[name]}").SOURCE
    return source


def for_job(job: Job, stage: int, settings: Settings) -> Source | None:
    """Stage 0 is quick and sure, so every waiting job goes through it before any waits for a model."""
    if job.kind == spool.WRITE_FAILED:
        return named("files") if stage == 0 else None
    if stage == 0:
        return named("markers") if settings.markers and job.kind == spool.REPLY else None
    return named("classifier") if settings.classifier else None
