"""The distributed suite: real ranks, planted faults, and a launch over two nodes."""

import contextlib
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

SUITE = ("--suite", "distributed")
REGISTRY = """
version: 1
devices:
  acme:
    extends: sim
    import: [devgauge.sim, acme_collectives]
    rules:
      - {match: "distributed/scatter/*", add_backends: [acmeccl], reason: one test}
"""
VENDOR = """
import torch.distributed as dist
from devgauge.sim._group import Group

dist.Backend.register_backend("acmeccl", Group, devices=["sim"])
"""
FAULTS = "dropped_share:all_reduce,strided_collective:broadcast,hung_rank:gather,dead_rank:send"
# A case, then its status and a part of its reason.
EXPECTED = {
    "all_reduce/float32/ranks=2/backend=simccl": ("fail", "on rank 0, the result is wrong"),
    "broadcast/float32/ranks=2/backend=simccl": ("pass", ""),
    "broadcast/float32/ranks=2,layout=sliced/backend=simccl": ("fail", "the result is wrong"),
    "gather/float32/ranks=2/backend=simccl": ("timeout", "rank 1 hung"),
    "scatter/float32/ranks=2/backend=simccl": ("pass", ""),
    "scatter/float32/ranks=2/backend=acmeccl": ("pass", ""),
    "batch_isend_irecv/float32/ranks=2/backend=simccl": ("crash", "rank 1 was killed by SIGABRT"),
}


def selecting(cases):
    return [word for case in cases for word in ("--case", f"distributed/{case}/backend=*")]


def processes_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if marker.encode() in path.read_bytes():
                found.append(path.parent.name)
    return found


@pytest.fixture(scope="module")
def marker():
    """Set in the environment of the faulty run, and so of all that it starts."""
    return uuid.uuid4().hex


@pytest.fixture(scope="module")
def faulty(run_program, read_results, tmp_path_factory, marker):
    folder = tmp_path_factory.mktemp("acme")
    (folder / "acme_collectives.py").write_text(VENDOR)
    (folder / "acme.yaml").write_text(REGISTRY)
    cases = selecting(dict.fromkeys(case.partition("/backend=")[0] for case in EXPECTED))
    words = ("--device", "acme", "--registry", "acme.yaml", *SUITE, "--timeout", "20", *cases)
    env = {"SIM_FAULTS": FAULTS, "TEST_MARKER": marker}
    run_program("devgauge", "run", *words, "--out", "out", cwd=folder, env=env, expect=1)
    return read_results(folder / "out").records


@pytest.mark.parametrize("case", EXPECTED)
def test_each_fault_is_caught_and_named(faulty, case):
    record, (status, cause) = faulty[f"distributed/{case}"], EXPECTED[case]
    assert record["status"] == status
    assert cause in record.get("reason", "")


def test_a_hung_rank_shows_its_stack(faulty):
    assert "in gather" in faulty["distributed/gather/float32/ranks=2/backend=simccl"]["detail"]


def test_a_rule_adds_a_backend_to_its_own_test_alone(faulty):
    assert set(faulty) == {f"distributed/{case}" for case in EXPECTED}


def test_no_rank_is_left_behind(faulty, marker):
    assert processes_with(marker) == []


def test_three_ranks_pass_on_sim(run_device):
    cases = ["all_*/*/ranks=3*", "send_recv/float32/ranks=3,group=subgroup"]
    results = run_device("sim", *SUITE, "--dtype", "float32,int64", *selecting(cases))
    assert set(results.statuses.values()) == {"pass"}
    assert results.summary["hardware"], "no worker opens the device, but the run must name it"


@pytest.fixture
def two_nodes():
    """The names of two network namespaces that reach only each other."""
    names = [f"dg{os.getpid()}{side}" for side in "ab"]
    if (
        not shutil.which("ip")
        or subprocess.run(["ip", "netns", "add", names[0]], check=False).returncode
    ):
        pytest.skip("cannot make network namespaces")
    try:
        commands = [
            f"netns add {names[1]}",
            f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}",
        ]
        for host, name in enumerate(names, 1):
            commands.append(f"-n {name} address add 192.0.2.{host}/24 dev wire")
            commands += [f"-n {name} link set {link} up" for link in ("lo", "wire")]
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_two_nodes_under_torchrun(two_nodes, read_results, tmp_path):
    cases = selecting(["all_reduce/*/ranks=all*", "send_recv/float32/ranks=2", "barrier/*/ranks=3"])
    nodes = [
        subprocess.Popen(
            [
                *("ip", "netns", "exec", name, sys.executable, "-m", "torch.distributed.run"),
                *("--nnodes=2", f"--node-rank={index}", "--master-addr=192.0.2.1"),
                *("-m", "devgauge", "run", "--device", "cpu", *SUITE, "--out", f"node{index}"),
                *cases,
            ],
            cwd=tmp_path,
            env={**os.environ, "GLOO_SOCKET_IFNAME": "wire"},
        )
        for index, name in enumerate(two_nodes)
    ]
    try:
        assert [node.wait(600) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    records = read_results(tmp_path / "node0").records
    assert (
        records["distributed/all_reduce/float32/ranks=all,size=large/backend=gloo"]["checks"] == 2
    )
    assert records["distributed/send_recv/float32/ranks=2/backend=gloo"]["status"] == "pass"
    assert "room for 2" in records["distributed/barrier/float32/ranks=3/backend=gloo"]["reason"]
    assert not (tmp_path / "node1").exists()
