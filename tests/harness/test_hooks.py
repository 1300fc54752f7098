"""Devices that are reached through hooks, on stand-ins that need no vendor's package."""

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
