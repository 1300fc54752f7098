"""After torch-spyre, whose import registers nothing: its entry point does."""


def _autoload():
    import stand_in

    stand_in.register_listed("spyre", "spyreccl", "SPYRE_DEVICES")
    stand_in.lacks_erfinv(RuntimeError("Spyre backend does not support: erfinv"))
