"""A module that a test file imports from its own folder."""

import torch


def ones():
    return torch.ones(2, device="cuda")
