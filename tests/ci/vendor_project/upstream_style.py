import torch


def test_addition(device):
    assert (torch.ones(2, device=device) + 1).tolist() == [2, 2]
