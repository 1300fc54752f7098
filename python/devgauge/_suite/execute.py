"""Runs one case in a worker, and reports how it ended."""

from __future__ import annotations

import functools
import hashlib
import json
import warnings
from collections.abc import Callable

import torch

from devgauge import _ids
from devgauge._suite import case
from devgauge._suite.case import CaseEnded
from devgauge._suite.job import Job

_cases = functools.cache(case.load)


def _prepare(job: Job) -> Callable[[Job], None]:
    parts = _ids.parse(job.id)
    if parts.scenario.startswith("table,"):
        from devgauge.suites.dynamo import table

        return table.run
    found = _cases(parts.suite)[job.id]
    job.dtype = getattr(torch, found.dtype or "float32")
    return found.run


def run(handle: int, id: str, seed: int, backend: str, options: bytes | None, limit: float) -> None:
    id = _ids.parse(id).stem
    digest = hashlib.sha256(f"{seed}/{id}".encode()).digest()
    own_seed = int.from_bytes(digest[:7], "little")
    job = Job(handle, id, own_seed, backend, json.loads(options or "{}"), limit)
    try:
        with job.on_host():
            body = _prepare(job)
        # Each warning would be kept as the output of whichever case came first.
        with job.blaming(""), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body(job)
    except CaseEnded as ending:
        job.conclude(ending)
    else:
        job.conclude(None)
