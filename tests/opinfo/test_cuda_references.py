"""The references that stand in for CUDA kernels with no CPU counterpart."""

import runpy

import pytest
import torch


@pytest.mark.parametrize("options", [{}, {"bias": False}, {"proj_size": 2}, {"num_layers": 2}])
def test_an_rnn_takes_weights_as_columns_of_cudnn_s_buffer(source_folder, options):
    reference = runpy.run_path(source_folder / "opinfo/tables/cuda_references.py")["cudnn_rnn"]
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(3, 4, **options).double()
    x, layers = torch.randn(5, 2, 3).double(), lstm.num_layers
    h, c = (torch.randn(layers, 2, size).double() for size in (lstm.proj_size or 4, 4))
    columns = [weight.reshape(-1, 1) for weight in lstm.parameters()]
    settings = 2, 4, lstm.proj_size, layers, False, 0.0, False, False
    got = reference(x, columns, len(columns) // layers, None, h, c, *settings)
    torch.testing.assert_close(got[0], lstm(x, (h, c))[0])
