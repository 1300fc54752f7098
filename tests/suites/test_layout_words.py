"""A layout word means the same in the op cases, the C tests and the Python suites."""

import itertools

import sim_process

SHAPES = [(), (5,), (0, 7), (5, 1), (3, 4, 2), (2, 1, 3, 3), (2, 3, 1, 1), (2, 3, 4, 5)]
WORDS = ["offset", "transposed", "reversed", "channels_last", "sliced", "padded", "scattered"]


def views():
    """Checks every view, and gives the strides and offsets of the last shape's."""
    import torch

    from devgauge._suite.layouts import lay_out

    made = {}
    for shape, word in itertools.product(SHAPES, WORDS):
        values = torch.rand(shape)
        view = lay_out(values, word, torch.device("sim"))
        assert torch.equal(view.cpu(), values)
        made[word] = (view.stride(), view.storage_offset())
    return made


def test_python_makes_the_views_that_the_op_cases_have():
    made = sim_process.call({}, views)
    assert made["transposed"] == ((60, 20, 1, 4), 0)
    assert made["sliced"] == ((120, 40, 10, 2), 0)
    assert made["offset"] == ((60, 20, 5, 1), 19)


def test_only_the_words_with_an_offset_find_that_it_is_ignored(run_device):
    expected = {
        "core/elu/float32/self=sliced": "pass",
        "core/elu/float32/self=offset": "fail",
        "core/upload_strided/float32/src=broadcast": "pass",
        "modules/nn.ELU/float32/plain,train,sliced": "pass",
        "modules/nn.ELU/float32/plain,train,scattered": "fail",
        "modules/nn.ELU/float32/plain,train,reversed": "fail",
    }
    words = [word for case in expected for word in ("--case", case)]
    results = run_device(
        "sim", "--jobs", 1, *words, env={"SIM_FAULTS": "offset_input:elu"}, expect=1
    )
    assert results.statuses == expected
