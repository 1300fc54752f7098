"""What all the distributed cases have in common."""

from __future__ import annotations

from devgauge._ranks.rank import Parallel
from devgauge._suite.case import Case, Depth


def parallel_case(
    name: str, dtype: str, scenario: str, run: Parallel, needs: tuple[str, ...], smoke: bool
) -> Case:
    return Case(
        "distributed",
        name,
        dtype,
        ",".join(filter(None, (f"ranks={run.ranks or 'all'}", scenario))),
        run,
        Depth.SMOKE if smoke and run.ranks in (2, None) else Depth.STANDARD,
        (*needs, f"ranks_{run.ranks}") if run.ranks else needs,
        (run.precision,) if run.precision else (),
        backward=run.against_one_process,
        each_backend=True,
        exclusive=True,
        cost=200_000 if run.against_one_process else 10_000,
    )
