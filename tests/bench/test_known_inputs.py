"""Each input that the first release missed is planted, and a case of `standard` catches it."""

import os

import pytest

STARTS_COLD = True  # so that the worker has the limit on memory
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
    "known_leak": (f"{ATTENTION}/float32/calls=16", "the device's memory grows with each call"),
    "known_race": (f"{ATTENTION}/bfloat16/dims=8,calls=128", "the 99 calls before it were right"),
    "known_two_threads": ("threads_work_side_by_side/factories", "the device cannot do this"),
    "known_float8_zero": ("copy_to_float8/float8_e4m3fn/from=float16", "a cast on the device"),
    "known_sparse_beta": ("sparse_addmm/float32/layout=coo,beta=0.5", "_sparse_addmm"),
    "known_fusion": ("broadcast_reductions/float32/inference/backend=sim_graphs", "output[0]"),
    "asarray_no_copy": ("copies_are_made_when_asked/float32/asarray", "with the device's type"),
}


def id_of(case):
    return f"{'dynamo' if 'backend=' in case else 'core'}/{case}"


@pytest.fixture(scope="module")
def records(run_program, read_results, build_folder, source_folder, tmp_path_factory):
    out, bench = tmp_path_factory.mktemp("out"), source_folder / "bench"
    run_program(
        *("sh", "-c", 'ulimit -d 16000000 && exec "$0" "$@"'),  # untouched pages count too
        *(build_folder / "bin" / "devgauge", "run", "--jobs", 1, "--out", out),
        *("--device", "planted", "--registry", bench / "reported" / "profile.yaml"),
        *(f"--case={id_of(case)}" for case, _ in CAUGHT.values()),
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
    record = records[id_of(case)]
    assert record["status"] == "fail"
    assert phrase in f"{record['reason']} {record.get('detail')}"
