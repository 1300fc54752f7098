"""Each input that the first release missed is planted, and a case of `standard` catches it."""

import os

import pytest

ATTENTION = "scaled_dot_product_attention"
# A plant, a case, and what its reason or diagnosis must say. tests/harness/test_huge_offsets.py has
# the long cumsum.
CAUGHT = {
    "known_attention_decoding": (
        f"{ATTENTION}/bfloat16/n=2,heads=2,l=1,s=1024,e=64,grouped,gentle",
        "1024 fails) and e is 64; float32 passes",
    ),
    "known_long_dimension": (
        "mm/float32/k=32835,m=16,n=16",
        "k is past 32768 (32768 passes, 32769 fails) and m is past 15",
    ),
    "known_middle_chunk": ("convolution/float32/input=chunk", "only when input is chunk"),
    "index_select_huge": ("index_select/uint8/self=vast", "self has a stride that spans gigabytes"),
}


@pytest.fixture(scope="module")
def records(run_program, read_results, build_folder, source_folder, tmp_path_factory):
    out, bench = tmp_path_factory.mktemp("out"), source_folder / "bench"
    run_program(
        *(build_folder / "bin" / "devgauge", "run", "--jobs", 1, "--out", out),
        *("--device", "planted", "--registry", bench / "reported" / "profile.yaml"),
        *(f"--case=core/{case}" for case, _ in CAUGHT.values()),
        env={
            "PLANTS": " ".join(CAUGHT),
            "PYTHONPATH": os.pathsep.join([str(bench), os.environ["PYTHONPATH"]]),
        },
        expect=1,
    )
    return read_results(out).records


@pytest.mark.parametrize("plant", CAUGHT)
def test_it_is_caught_and_its_trigger_is_found(records, plant):
    case, phrase = CAUGHT[plant]
    record = records[f"core/{case}"]
    assert record["status"] == "fail"
    assert phrase in f"{record['reason']} {record.get('detail')}"
