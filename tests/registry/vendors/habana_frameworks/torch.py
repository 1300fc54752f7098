"""After gaudi-pytorch-bridge 1.19: synapse_helpers/device.cpp and fallback_helper.cpp."""

import os

import stand_in


def _cards_to_try():
    asked = os.getenv("HLS_MODULE_ID")
    if asked is None:
        return stand_in.CARDS
    return [asked] if "HABANA_VISIBLE_MODULES" in os.environ else [asked, *stand_in.CARDS]


_module = stand_in.register("gaudi", "hccl", _cards_to_try, lambda: len(stand_in.CARDS))
_mode = "eager" if os.getenv("PT_HPU_LAZY_MODE") == "0" else "lazy"
_module.get_device_name = lambda index: f"GAUDI2 in {_mode} mode"
stand_in.lacks_erfinv(
    RuntimeError("aten::erfinv is not yet supported on HPU."),
    falls_back=not os.getenv("PT_HPU_PLACE_ON_CPU"),
)
