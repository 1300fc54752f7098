"""The C++ half of sim, compiled against the installed torch on first use."""

import ctypes

import torch  # noqa: F401 - loads the libraries that sim links to

from devgauge import _cache

RandomState = ctypes.c_uint64 * 2

library = ctypes.CDLL(str(_cache.library("sim")))
library.sim_plant.argtypes = [ctypes.c_char_p]
library.sim_plant.restype = ctypes.c_char_p
library.sim_register.restype = None
library.sim_fallback_count.restype = library.sim_wait_count.restype = ctypes.c_int64
for _function in (library.sim_get_random_state, library.sim_set_random_state):
    _function.argtypes = [ctypes.c_int8, RandomState]
    _function.restype = None
