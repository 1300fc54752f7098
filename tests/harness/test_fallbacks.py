"""Fallback verdicts on a backend that keeps its own count. test_c_tests.py has the other kinds."""

import re
import sys


def test_verdicts_on_lazy_agree_with_its_counters(run_program, source_folder):
    selection = ["--op", "add,sum,cumprod,atan2,equal", "--dtype", "float32", "--depth", "smoke"]
    done = run_program(sys.executable, source_folder / "bench" / "lazy_fallbacks.py", *selection)
    cases, fallen_back, differing = map(int, re.findall(r"\d+", done.stdout))
    assert 0 < fallen_back < cases
    assert differing == 0


LOSS = """
import torch

LIBRARY = torch.library.Library("aten", "IMPL")

def kernel(scores, targets, input_lengths, target_lengths, *options):
    lengths = [torch.tensor(part).to(scores.device) for part in (input_lengths, target_lengths)]
    return scores.sum((0, 2)) / lengths[0], scores.clone()

def test_lengths(device):
    LIBRARY.impl("_ctc_loss", kernel, "PrivateUse1")
    scores, targets = torch.ones(9, 4, 5).to(device), torch.ones(4, 3).long().to(device)
    lengths = torch.full((4,), 9).to(device), torch.full((4,), 3).to(device)
    for reduction in ("sum", "mean", "none") * 100:
        torch.nn.functional.ctc_loss(scores, targets, *lengths, reduction=reduction)
"""


def test_a_result_in_the_place_of_a_freed_upload_is_no_fallback(
    run_program, read_results, write_file, tmp_path
):
    """ctc_loss downloads its lengths, and a GPU's kernel uploads them again and frees them."""
    words = ("--device=sim", "--devgauge-out=out", write_file("test_loss.py", LOSS))
    run_program(sys.executable, "-m", "pytest", *words, cwd=tmp_path, expect=None)
    assert read_results(tmp_path / "out").statuses == {"upstream/test_loss/test_lengths": "pass"}


def test_kernels_that_compute_on_the_host_are_told_from_those_that_only_look(
    run_program, read_results, source_folder, write_file, tmp_path
):
    kernels = write_file(
        "test_kernels.py", (source_folder / "tests/harness/host_kernels.py").read_text()
    )
    words = ("--device=sim", "--devgauge-out=out", kernels)
    run_program(sys.executable, "-m", "pytest", *words, cwd=tmp_path, expect=None)
    records = read_results(tmp_path / "out").records
    wrong = {
        case: (record["status"], record.get("reason"))
        for case, record in records.items()
        if f"/test_{record['status']}" not in case
    }
    assert not wrong
    assert len(records) == 28
