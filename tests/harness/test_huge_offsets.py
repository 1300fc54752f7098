"""Cases and scripts with operands that span gigabytes, against reported bugs of that kind."""

import importlib
import sys

import repro_scripts
import sim_process

# A usual giant takes seconds, so its reach and its plant's threshold are 2^16 times less.
SCAN = "core/cumsum/float32/rank=1,self=giant"
SMALL_SCAN = f"{SCAN},reach=65536"
VAST = "core/argmax/float16/outer,self=vast"
SOUND = [
    "core/add_.Tensor/uint8/all=giant,reach=65536",
    "core/embedding/uint8/indices=giant,reach=65536",
    "core/mm.out/float32/out=vast",
    "core/mm/float32/mat2=vast_last",
]


def scripts(bench):
    sys.path.insert(0, bench)
    catalog, hooks, plant = (
        importlib.import_module(f"reported.{name}") for name in ("catalog", "hooks", "plant")
    )
    sound = repro_scripts.outcomes([SMALL_SCAN, VAST, *SOUND])
    hooks.install(
        [catalog.plant_named(name) for name in ("known_huge_cumsum", "argmax_huge_offsets")]
    )
    planted = {VAST: repro_scripts._outcome(VAST, None)}
    plant.witnessing = True
    for case in (SMALL_SCAN, f"{SCAN},reach=32768"):
        planted[case] = repro_scripts._outcome(case, None)
    return sound, planted


def test_a_script_fails_only_past_the_offset_at_which_the_device_does(source_folder):
    sound, planted = sim_process.call({}, scripts, str(source_folder / "bench"))
    assert set(sound.values()) == {"ok"}, sound
    assert planted.pop(f"{SCAN},reach=32768") == "ok"
    assert all(outcome.startswith("AssertionError: got") for outcome in planted.values()), planted


def test_they_are_in_standard_where_the_profile_has_the_memory(devgauge):
    for device, runs in (("cpu", True), ("sim", False)):
        listed = devgauge(
            "list", "--device", device, "--why", "--case", SCAN, "--case", VAST
        ).stdout
        assert len(listed.splitlines()) == 2
        assert listed.count("large_memory") == (0 if runs else 2)
