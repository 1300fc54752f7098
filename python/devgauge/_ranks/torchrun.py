"""`devgauge run` under torchrun, on one node or several.

The first process runs the command and writes the results. Each other one is a relay: it starts and
stops a rank's process when told to, and carries orders and replies through torchrun's store.
"""

from __future__ import annotations

import datetime
import json
import os
import subprocess
import time
from typing import Any

from devgauge._ranks.process import DiedError, LocalProcess, RankProcess

_POLL_SECONDS = 0.005
_STORE_TIMEOUT = datetime.timedelta(minutes=10)
_STOP_SECONDS = 10
_CHUNK = 4 << 20  # the store refuses a message past 8 MiB
_REPLY, _DEATH = b"r", b"d"


class Launch:
    def __init__(self, hosts_store: bool = False) -> None:
        import torch.distributed as dist

        self.rank, self.size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        self.local_rank = int(os.environ["LOCAL_RANK"])
        self.address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
        store = dist.TCPStore(
            *self.address, is_master=hosts_store, timeout=_STORE_TIMEOUT, wait_for_workers=False
        )
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        self.store: Any = dist.PrefixStore(f"devgauge/launch/{attempt}", store)

    @staticmethod
    def find() -> Launch | None:
        return Launch() if "TORCHELASTIC_RUN_ID" in os.environ else None

    def process(self, rank: int) -> RankProcess:
        """Ranks take the nodes in turn, so that even a group of two crosses the network."""
        each_node = int(os.environ["LOCAL_WORLD_SIZE"])
        relay = sorted(range(self.size), key=lambda relay: relay % each_node)[rank]
        return _RemoteProcess(self, relay) if relay else LocalProcess(self.local_rank)

    def post(self, key: str, data: bytes) -> None:
        for start in range(0, len(data), _CHUNK):
            self.store.append(key, data[start : start + _CHUNK])
        self.store.set(f"{key}/ready", "")

    def collect(self, key: str, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while not self.store.check([f"{key}/ready"]):
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL_SECONDS)
        data: bytes = self.store.get(key)
        for each in (key, f"{key}/ready"):
            self.store.delete_key(each)
        return data


class _RemoteProcess:
    """Orders are numbered in the store, so a worker can take over from one that died."""

    def __init__(self, launch: Launch, relay: int) -> None:
        self._launch, self._relay = launch, relay

    def send(self, order: dict[str, Any]) -> None:
        self._key = f"{self._relay}/{self._launch.store.add(f'{self._relay}/orders', 1)}"
        self._launch.post(f"{self._key}/order", json.dumps(order).encode())

    def receive(self, seconds: float) -> bytes | None:
        data = self._launch.collect(f"{self._key}/reply", seconds)
        if data and data.startswith(_DEATH):
            raise DiedError(data[1:].decode())
        return data and data[1:]

    def stop(self) -> str:
        self.send({"do": "stop"})
        return (self.receive(_STOP_SECONDS) or b"").decode()


class _Relay:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._process: LocalProcess | None = None
        self._taken = 0
        self._waiting = False

    def serve(self) -> int:
        """Gives the command's exit code."""
        try:
            while not self._launch.store.check(["exit"]):
                key = f"{self._launch.rank}/{self._taken + 1}/order"
                if order := self._launch.collect(key, 0 if self._waiting else 0.1):
                    self._taken += 1
                    self._pass_on(json.loads(order))
                elif self._waiting:
                    self._bring_back()
            return int(self._launch.store.get("exit"))
        finally:
            self._stop()

    def _pass_on(self, order: dict[str, Any]) -> None:
        if order["do"] == "stop":
            self._reply(_REPLY + self._stop().encode())
            return
        if order["do"] == "start":
            self._stop()
            self._process = LocalProcess(self._launch.local_rank)
        assert self._process
        self._process.send(order)
        self._waiting = True

    def _bring_back(self) -> None:
        assert self._process
        try:
            if data := self._process.receive(_POLL_SECONDS):
                self._reply(_REPLY + data)
        except DiedError as death:
            self._reply(_DEATH + str(death).encode())

    def _reply(self, data: bytes) -> None:
        self._waiting = False
        self._launch.post(f"{self._launch.rank}/{self._taken}/reply", data)

    def _stop(self) -> str:
        process, self._process = self._process, None
        return process.stop() if process else ""


def main(command: list[str]) -> int:
    """Every process ends with the command's exit code."""
    environment = dict(os.environ)
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"  # only ranks may open a device
    leads = os.environ["RANK"] == "0"
    launch = Launch(leads and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True")
    if not leads:
        try:
            return _Relay(launch).serve()
        finally:
            launch.store.add("left", 1)
    code = 1
    try:
        code = subprocess.call(command, env=environment)
        code = code if code >= 0 else 128 - code
    finally:
        launch.store.set("exit", str(code))
    # The store may go with this process.
    deadline = time.monotonic() + _STOP_SECONDS
    while launch.store.add("left", 0) < launch.size - 1 and time.monotonic() < deadline:
        time.sleep(10 * _POLL_SECONDS)
    return code
