"""The suite `upstream`: pytest files, PyTorch's own among them, run on one profile's device.

pytest's process (`front`, `recorder`) never imports torch. It hands each test to a `worker`, a
second pytest process that owns the device, so a crash or a hang costs one test.
"""
