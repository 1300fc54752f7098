"""Runs one case in a worker, and reports how it ended."""

from __future__ import annotations

import functools
import hashlib
import json
import warnings
from collections.abc import Callable

import torch

from devgauge._suite import case
from devgauge._suite.case import VerdictError
from devgauge._suite.job import Job

_cases = functools.cache(case.load)


def _prepare(job: Job) -> Callable[[Job], None]:
    if job.id.rpartition("/")[2].startswith("table,"):
        from devgauge.suites.dynamo import table

        return table.run
    found = _cases(job.id.partition("/")[0])[job.id]
    job.dtype = getattr(torch, found.dtype or "float32")
    return found.run


def run(handle: int, id: str, seed: int, backend: str, options: bytes | None, limit: float) -> None:
    id = id.removesuffix(f"/backend={backend}")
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
    except VerdictError as verdict:
        job.conclude(verdict.status, verdict.reason, verdict.detail)
    else:
        job.conclude("pass", "", "")
