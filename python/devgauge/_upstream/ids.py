"""Case ids of pytest tests, free of the device's name. Imports neither torch nor pytest."""

import re
from pathlib import PurePath

SUITE = "upstream"

# Until a PrivateUse1 class has been set up, PyTorch names it after the dispatch key.
_UNNAMED_BACKEND = "privateuse1"
_DTYPE = r"(?:bool|bits\d\w*|(?:q?u?int|b?float|b?complex)\d+(?:x\d|_e\dm\d[a-z]*(?:_x\d)?)?)"


def generic_stem(stem: str) -> str:
    """What stands for the part of a test's name that comes before the device.

    test_a_acme_bool is test_a_bool. So that test_a_bool_acme is not, it is test_a_bool_device.
    """
    return f"{stem}_device" if re.search(rf"(?:^|_){_DTYPE}(?:_device)*$", stem) else stem


def generic_names(class_name: str, test_name: str, device_type: str) -> tuple[str, str]:
    """Undoes what instantiate_device_type_tests adds to a class's name and to a test's.

    ("TestViewOpsCUDA", "test_real_cuda_complex64") gives ("TestViewOps", "test_real_complex64").
    Names that do not both carry the device are returned as they are.
    """
    names = (device_type, _UNNAMED_BACKEND)
    suffix = next((name.upper() for name in names if class_name.endswith(name.upper())), None)
    devices = "|".join(map(re.escape, names))
    test = re.fullmatch(rf"(.+)_(?:{devices})((?:_{_DTYPE})*)", test_name, re.DOTALL)
    if suffix is None or test is None:
        return class_name, test_name
    return class_name.removesuffix(suffix), generic_stem(test[1]) + test[2]


def case_id(file: str, *names: str) -> str:
    """Joins a file's path or stem, any classes, and a test's name."""
    return "/".join((SUITE, PurePath(file).name.removesuffix(".py"), *names))
