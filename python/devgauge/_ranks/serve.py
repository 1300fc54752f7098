"""The main loop of a rank's process."""

from __future__ import annotations

import datetime
import faulthandler
import io
import json
import os
import signal
import sys
import warnings
from multiprocessing.connection import Connection
from typing import Any

from devgauge import _device, _library


class _Server:
    """Each method is an order. torch is imported late, after the profile's environment is set."""

    def start(self, profile: dict[str, Any]) -> None:
        _device.load(profile, shielded=True)
        import torch

        from devgauge._suite import case

        torch.set_num_threads(1)
        count = _device.start(profile, opens=False, shielded=True).count
        index = int(os.environ["LOCAL_RANK"]) % count
        os.environ["LOCAL_RANK"] = str(index)
        _device.start({**profile, "setup": None}, index)
        _device.use_declared_precision(profile)
        self._cases = case.load("distributed")

    def join(
        self, backend: str, rank: int, size: int, store: list[Any], seconds: float, local: bool
    ) -> None:
        """Leaves the last group. A rank past `size` sits the new one out."""
        import torch.distributed as dist

        if dist.is_initialized():
            dist.destroy_process_group()
        if rank >= size:
            return
        if local:
            # Collective libraries share this convention for choosing a network interface.
            os.environ.setdefault(f"{backend.upper()}_SOCKET_IFNAME", "lo")
        host, port, prefix = store
        self._timeout = datetime.timedelta(seconds=seconds)
        self._groups: dict[object, Any] = {}
        shared = dist.PrefixStore(prefix, dist.TCPStore(host, port, timeout=self._timeout))
        dist.init_process_group(
            backend, store=shared, rank=rank, world_size=size, timeout=self._timeout
        )

    def probe(self) -> None:
        import torch

        device = _device.current()
        torch.ones(1).to(device.name).cpu()
        device.synchronize()

    def run(self, id: str, seed: int, folder: str) -> dict[str, Any]:
        import torch
        import torch.distributed as dist

        from devgauge._ranks.rank import Parallel, Rank

        found, device = self._cases[id], _device.current()
        assert isinstance(found.run, Parallel)
        rank = Rank(
            seed,
            getattr(torch, found.dtype or "float32"),
            torch.device(device.name),
            rank=dist.get_rank(),
            size=dist.get_world_size(),
            folder=folder,
            timeout=self._timeout,
            groups=self._groups,
        )
        found.run.trial(rank)
        device.synchronize()
        results = {name: (each.values, each.exact) for name, each in rank.results.items()}
        return {"results": results, "answers": rank.answers}


def _obey(server: _Server, order: dict[str, Any]) -> bytes:
    try:
        reply = getattr(server, order.pop("do"))(**order) or {}
    except Exception as error:
        from devgauge._suite.case import ending_of

        ending = ending_of(error)
        reply = {"ending": (ending.fact.value, ending.reason, ending.detail)}
    import torch

    file = io.BytesIO()
    torch.save(reply, file)
    return file.getvalue()


def main(descriptor: int) -> None:
    _library.load().dg_end_with_parent()
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1, all_threads=False)
    warnings.simplefilter("ignore")
    connection, server = Connection(descriptor), _Server()
    try:
        while True:
            connection.send_bytes(_obey(server, json.loads(connection.recv_bytes())))
    except (EOFError, ConnectionError):
        os._exit(0)  # a group's destructor may wait for peers that are gone


if __name__ == "__main__":
    main(int(sys.argv[1]))
