"""Devices that are reached through hooks, on stand-ins that need no vendor's package."""

import pytest

STARTS_COLD = True

OWN_SEED = """
import torch

LIBRARY = torch.library.Library("aten", "IMPL")
GENERATOR = torch.Generator()

def uniform_(self, low=0, high=1, *, generator=None):
    return self.copy_(torch.empty(self.shape).uniform_(low, high, generator=GENERATOR))

def start():
    LIBRARY.impl("uniform_", uniform_, "AutogradPrivateUse1")
"""


def test_the_seed_key_reaches_a_generator_that_torch_does_not(run_device, write_file, tmp_path):
    write_file("own_seed.py", OWN_SEED)
    profiles = """
    devices:
      unseeded: {extends: sim, import: [devgauge.sim, own_seed], setup: "own_seed:start"}
      seeded: {extends: unseeded, seed: "own_seed:GENERATOR.manual_seed"}
    """
    words = ["--registry", write_file("profiles.yaml", profiles), "--jobs=1"]
    words += ["--case=core/uniform_/float32/dense", "--case=core/seed_repeats_the_stream/*uniform_"]
    for device, status in (("unseeded", "fail"), ("seeded", "fallback")):
        results = run_device(device, *words, expect=1)
        assert list(results.statuses.values()) == [status] * 2


WRAPPED = """
devices:
  unset: {device_type: wrapped, import: [wrapped_device], capabilities: [], dynamo_backends: []}
  wrapped: {extends: unset, setup: "wrapped_device:enable", seed: "wrapped_device:manual_seed"}
  meddling: {extends: wrapped, setup: "wrapped_device:meddle", seed: null}
"""


@pytest.fixture
def wrapped(write_file, source_folder):
    """The options that give a command the profiles of wrapped_device.py."""
    write_file("wrapped_device.py", (source_folder / "tests/harness/wrapped_device.py").read_text())
    return "--registry", write_file("wrapped.yaml", WRAPPED)


def check_statuses(run_device, device, options, expected):
    cases = [f"--case={case}" for case in expected]
    results = run_device(device, *options, "--jobs=1", *cases, expect=1)
    assert results.statuses == expected, results.records
    return results.records


def test_a_tensor_subclass_gets_each_kind_of_verdict(run_device, wrapped):
    expected = {
        "core/add.Tensor/float32/dense": "pass",
        "core/add.out/float32/out=transposed": "pass",
        "core/mul_.Tensor/float32/dense": "pass",
        "core/exp/float32/backward": "pass",
        "core/arange.start_step/int64/dense": "pass",
        "core/uniform_/float32/dense": "pass",
        "core/sin/float32/dense": "fail",
        "core/cos/float32/dense": "fallback",
        "core/cos/float32/backward": "fail",
        "core/tan/float32/dense": "missing",
        "core/has_dtype/float32": "pass",
        "core/seed_repeats_the_stream/uniform_": "pass",
        "modules/nn.Tanh/float32/plain,train": "pass",
        "core/copy_/int16/self=transposed": "fail",
        "core/copy_/int8/self=transposed": "fail",
    }
    records = check_statuses(run_device, "wrapped", wrapped, expected)
    assert records["core/cos/float32/backward"]["reason"].startswith("the fault is in sin,")
    assert records["core/copy_/int16/self=transposed"]["reason"].startswith("a write through the")
    assert records["core/copy_/int8/self=transposed"]["reason"].startswith("self was not written")


def test_the_reference_is_shielded_from_what_a_vendor_does_to_the_cpu(run_device, wrapped):
    """Where the device shares the CPU's fault, an unshielded reference would pass it."""
    expected = {
        "core/atan/float32/dense": "pass",
        "core/equal/float32/dense": "pass",
        "core/sin/float32/dense": "fail",
        "core/tanh/float32/dense": "pass",
        "core/tanh/float32/backward": "pass",
        "core/exp/float32/dense": "pass",
        "core/mm/float32/dense": "pass",
        "core/div.Tensor/int32/dense": "pass",
        "modules/nn.Tanh/float32/plain,train": "pass",
        "modules/nn.Sigmoid/float32/plain,train": "pass",
        "modules/nn.Softsign/float32/plain,train": "fail",
    }
    check_statuses(run_device, "meddling", wrapped, expected)


def test_doctor_says_how_a_device_is_reached_and_what_its_profile_lacks(devgauge, wrapped):
    said = devgauge("doctor", *wrapped, "--device=meddling").stdout
    for part in (
        "of the class wrapped_device.Wrapped",
        "the dispatch mode Dispatch; the function mode Function",
        "default device",
        "default dtype",
        "autocast",
        "float32 precision",
        "denormals",
        "torch.nn.functional.softsign",
        "CPU kernels for aten::exp",
        "set `seed: wrapped_device:manual_seed`",
    ):
        assert part in said
    said = devgauge("doctor", *wrapped, "--device=unset", expect=3).stdout
    assert "add `setup: wrapped_device:enable`" in said


def test_probe_finds_the_set_up_and_the_seed(devgauge, wrapped):
    words = ("--import=wrapped_device", "--op=neg", "--dtype=float32", "--jobs=1")
    draft = devgauge("probe", *words).stdout
    assert 'setup: "wrapped_device:enable"' in draft
    assert 'seed: "wrapped_device:manual_seed"' in draft
    assert "storage" not in draft
    assert "default: [all" in draft


UNSHIELDED = """
import torch

LIBRARY = torch.library.Library("aten", "IMPL")
LIBRARY.impl("square", lambda x: x * x, "CompositeImplicitAutograd")
"""


def test_doctor_warns_of_a_kernel_that_the_reference_shares(devgauge, write_file):
    write_file("unshielded.py", UNSHIELDED)
    profile = "devices: {sharing: {extends: sim, import: [devgauge.sim, unshielded]}}"
    said = devgauge("doctor", "--registry", write_file("p.yaml", profile), "--device=sharing")
    assert "sharing replaces kernels that the CPU reference runs: aten::square\n" in said.stdout
