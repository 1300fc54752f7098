"""Decides whether a planted fault changes a result, without any of devgauge's own inputs.

A witness is an ATen call taken from PyTorch's op_db samples, altered to meet the fault's trigger,
on which sim differs from the CPU with the fault and agrees with it without.
"""
