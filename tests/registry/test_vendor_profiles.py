"""The shipped profiles that have met no hardware, against the stand-ins in vendors/."""

import os
import sys
from pathlib import Path

import pytest

STARTS_COLD = True

ONE_CASE_EACH = [
    f"--case=core/{op}/float32/dense" for op in ("erfinv", "dot", "exp", "neg", "abs", "sin")
]
TWO_RANKS = ("--suite=distributed", "--case=distributed/all_reduce/float32/ranks=2/backend=hccl")


@pytest.fixture
def machine(write_file, tmp_path):
    """The environment of a machine with four cards and every stand-in installed."""
    write_file("site/torch_spyre-0.dist-info/METADATA", "Name: torch_spyre\nVersion: 0\n")
    write_file(
        "site/torch_spyre-0.dist-info/entry_points.txt",
        "[torch.backends]\ntorch_spyre = torch_spyre:_autoload\n",
    )
    folders = [Path(__file__).with_name("vendors"), tmp_path / "site", os.environ["PYTHONPATH"]]
    # torch keeps these two names for itself.
    renamed = (
        "devices: {hpu: {device_type: gaudi}, xpu: {device_type: ypu, import: [torch_xpu_ops]}}"
    )
    return {
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
        "DEVGAUGE_REGISTRY": write_file("names.yaml", renamed),
        "MACHINE": tmp_path,
        "CARDS": "2,4,6,7",
    }


def opened(machine):
    """No two processes have held one of these cards at once."""
    return sorted(set((machine["MACHINE"] / "opened").read_text().split()))


@pytest.mark.parametrize(
    ("device", "variable"),
    [
        ("hpu", "HABANA_VISIBLE_MODULES"),
        ("spyre", "SPYRE_DEVICES"),
        ("npu", "ASCEND_RT_VISIBLE_DEVICES"),
        ("musa", "MUSA_VISIBLE_DEVICES"),
        ("xpu", "ZE_AFFINITY_MASK"),
    ],
)
def test_starts_on_the_listed_card_and_knows_a_refusal(run_device, machine, device, variable):
    listed = {**machine, variable: "6", "PYTORCH_ENABLE_XPU_FALLBACK": "1"}
    results = run_device(device, *ONE_CASE_EACH[:2], env=listed, expect=1)
    assert results.statuses == {
        "core/erfinv/float32/dense": "missing",
        "core/dot/float32/dense": "pass",
    }
    assert opened(machine) == ["6"]
    assert "verified" not in results.summary["profile"]


def test_a_repro_switches_the_vendors_tf32_off(devgauge, run_program, write_file, machine):
    script = devgauge("repro", "core/dot/float32/dense", "--device=npu", env=machine).stdout
    one_vendor = {**machine, "TORCH_DEVICE_BACKEND_AUTOLOAD": "0"}
    run_program(sys.executable, write_file("bug.py", script), env=one_vendor)


@pytest.mark.parametrize("selection", [ONE_CASE_EACH[2:], TWO_RANKS], ids=["workers", "ranks"])
def test_each_gaudi_process_has_a_listed_card(run_device, machine, selection):
    listed = {**machine, "HABANA_VISIBLE_MODULES": "7,4", "SIM_COMPILE_MS": 2000}
    results = run_device("hpu", *selection, "--jobs=2", env=listed)
    assert set(results.statuses.values()) == {"pass"}
    assert opened(machine) == ["4", "7"]


def test_gaudi_ranks_find_cards_whose_ids_are_not_listed(run_device, machine):
    assert set(run_device("hpu", *TWO_RANKS, env=machine).statuses.values()) == {"pass"}
    assert opened(machine) == ["2", "4"]


@pytest.mark.parametrize(
    ("device", "inherited", "said", "card"),
    [
        ("hpu", {"HLS_MODULE_ID": "7"}, "1 device (GAUDI2 in eager mode)", "7"),
        ("gaudi_lazy", {"PT_HPU_LAZY_MODE": "0"}, "2 devices (GAUDI2 in lazy mode)", "4"),
    ],
)
def test_gaudi_modes_and_counts(devgauge, machine, device, inherited, said, card):
    env = {**machine, "HABANA_VISIBLE_MODULES": "4,7", **inherited}
    assert said in devgauge("devices", "--device", device, env=env).stdout
    assert opened(machine) == [card]


def test_gaudi_has_float8_and_no_float64(devgauge):
    def unsupported(dtype):
        words = ("list", "--device=hpu", "--op=clone", f"--dtype={dtype}", "--why")
        return {"unsupported" in line for line in devgauge(*words).stdout.splitlines()}

    assert unsupported("float64") == {True}
    assert False in unsupported("float8_e4m3fn")


def test_spyre_compiles_with_inductor(devgauge):
    listed = devgauge("list", "--device=spyre", "--suite=dynamo", "--depth=smoke").stdout
    assert "/backend=inductor" in listed


def test_mps_says_that_it_cannot_run(devgauge):
    said = devgauge("devices", "--device=mps", expect=3).stdout
    assert "cannot run yet: it needs macOS" in said
