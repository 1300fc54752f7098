"""The benchmarks stay within the machine's memory."""

import sys

import pytest

STARTS_COLD = True

GB = 10**9


@pytest.fixture(autouse=True)
def bench(monkeypatch, source_folder):
    monkeypatch.syspath_prepend(source_folder / "bench")
    return source_folder / "bench"


def test_a_call_with_a_large_result_is_never_made():
    import torch
    from witness import corpus, observe

    class Watched:
        """diag_embed, which notes the devices that it runs on."""

        _schema = torch.ops.aten.diag_embed.default._schema

        def __call__(self, /, **arguments):
            devices.append(arguments["self"].device.type)
            return torch.ops.aten.diag_embed.default(**arguments)

    # The larger result is only 25 MB, so that a failure of this test does no harm.
    for length, expected in ((5000, {"meta"}), (50, {"meta", "cpu"})):
        devices = []
        call = corpus.Call(Watched(), {"self": torch.ones(length, dtype=torch.bool)})
        assert not observe.shows_a_difference(observe.calling(call), "cpu")
        assert set(devices) == expected


def test_running_out_of_memory_is_neither_a_witness_nor_a_catch():
    import faults
    import torch
    from witness import observe

    def allocating(size):
        return lambda device: device == "cpu" or torch.empty(size, dtype=torch.uint8) is not None

    assert observe.shows_a_difference(allocating(-1), "other")
    assert not observe.shows_a_difference(allocating(1 << 62), "other")
    with pytest.raises(RuntimeError) as refusal:
        allocating(1 << 62)("other")
    assert faults.has_failed({"status": "fail", "reason": "the result is wrong"})
    assert not faults.has_failed({"status": "fail", "reason": str(refusal.value)})


def test_the_fault_benchmark_limits_its_descendants_and_prints_the_peak(run_program, bench):
    """mmap reserves the memory and touches none."""
    script = """if True:
        import faults, subprocess, sys
        child = "import mmap; held = b'x' * 300_000_000; mmap.mmap(-1, %d, mmap.MAP_PRIVATE)"
        def measure(options):
            for size in (2 * 10**9, 3 * 10**9):
                print(subprocess.run([sys.executable, "-c", child % size]).returncode)
        faults.measure, faults.JOB_MEMORY = measure, 1
        faults.main()
    """
    # Through a shell that forks: a process's peak includes that of what it was before exec.
    done = run_program("sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", script, cwd=bench)
    assert done.stdout.split() == ["0", "1"]
    assert "Cannot allocate memory" in done.stderr
    assert "the largest process took 0.3" in done.stderr


def test_jobs_fit_the_memory_that_can_be_spared(monkeypatch):
    import memory_limits

    from devgauge import _resources

    memory = _resources.Memory(total=64 * GB, free=12 * GB, reserve=2 * GB)
    monkeypatch.setattr(_resources, "memory", lambda: memory)
    assert memory_limits.jobs_that_fit(16, 3 * GB, besides=2 * GB) == 2
    assert memory_limits.jobs_that_fit(1, 3 * GB) == 1
    with pytest.raises(SystemExit, match=r"10\.0 GB of memory is available"):
        memory_limits.jobs_that_fit(1, 11 * GB)
