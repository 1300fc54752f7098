"""The suite `upstream`: pytest files, PyTorch's own among them, run on one profile's device.

pytest's process (`front`, `recorder`) never imports torch. It hands the tests to the C supervisor,
each of whose workers (`worker`) is a second pytest process, so a crash or a hang costs one test.
"""
