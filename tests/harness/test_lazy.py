"""What a backend shows of the harness when it defers its work and computes in host memory."""

UNEXPECTED = "devices: {lazy: {rules: [{ops: [resize], expect: run, reason: to be diagnosed}]}}"


def test_a_deferring_device_is_judged_fairly(run_device, write_file):
    cases = {
        "core/pixel_shuffle/int8/dense": "xfail",
        "core/resize_/float32/self=offset": "fail",
        "core/addr/float32/dense": "xfail",
        "core/convolution_backward/float32/input_only": "pass",  # its other results are unreadable
    }
    words = ["--jobs", 1, "--registry", write_file("lazy.yaml", UNEXPECTED)]
    results = run_device("lazy", *words, *(f"--case={case}" for case in cases), expect=1)
    assert {case: record["status"] for case, record in results.records.items()} == cases
    unwritten, broken, viewing = (results.records[case]["detail"] for case in list(cases)[:3])
    assert "got 91" in unwritten
    assert "out of bounds for storage" in broken
    assert "unusable afterwards" not in broken  # the failed graph went with its tensors
    assert "plain dense inputs" not in broken
    assert viewing.startswith("missing: ")
