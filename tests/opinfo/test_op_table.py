"""The op table against the installed torch's dispatcher. `pytest -s` prints the breadth figures."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

# The table was last brought level with this torch. A later one may have ops that it does not know.
LEVEL_WITH = (2, 14)
LEAST_SHARE = 0.95


@dataclass
class Dispatcher:
    release: tuple
    base_of: dict  # by overload
    core: set  # overloads
    with_cpu_kernel: set  # base names, as are the rest
    taking_tensors: set
    inductor: set


@pytest.fixture(scope="module")
def dispatcher(run_program):
    cache = Path(run_program(sys.executable, "-m", "devgauge._cache").stdout.strip())
    document = json.loads((cache / "schemas.json").read_text())
    schemas = document["schemas"]
    return Dispatcher(
        release=tuple(int(part) for part in document["torch"].split(".")[:2]),
        base_of={name: base for name, base, *_ in schemas},
        core={name for name, _, flags, *_ in schemas if "c" in flags},
        with_cpu_kernel={base for _, base, flags, *_ in schemas if "k" in flags},
        taking_tensors={
            base
            for _, base, _, parameters, _ in schemas
            if any(kind.startswith("Tensor") for _, kind, *_ in parameters)
        },
        inductor={base for _, base, flags, *_ in schemas if "i" in flags},
    )


@pytest.fixture(scope="module")
def overloads(run_program, build_folder, dispatcher):
    """Those that have a case: a row whose scenarios are all excluded does not count."""
    listed = run_program(build_folder / "bin" / "devgauge", "list", "--device", "cpu").stdout
    return {case.split("/")[1] for case in listed.splitlines()} & dispatcher.base_of.keys()


@pytest.fixture(scope="module")
def covered(overloads, dispatcher):
    return {dispatcher.base_of[name] for name in overloads}


@pytest.fixture(scope="module")
def left_out(source_folder):
    from devgauge._import.reading import yaml_value

    files = sorted((source_folder / "opinfo" / "ops").glob("*.yaml"))
    return [entry for path in files for entry in yaml_value(path).get("left_out", {}).items()]


@pytest.fixture(scope="module")
def excused(left_out):
    return {name for name, _ in left_out}


def test_every_core_aten_overload_has_a_row(dispatcher, overloads, covered):
    missing = dispatcher.core - overloads
    if dispatcher.release > LEVEL_WITH:
        missing = {name for name in missing if dispatcher.base_of[name] in covered}
    print(f"Core ATen: {len(dispatcher.core & overloads)} of {len(dispatcher.core)} overloads")
    assert len(dispatcher.core) > 180
    assert sorted(missing) == []


@pytest.mark.parametrize("group", ["with_cpu_kernel", "inductor"])
def test_every_op_has_a_row_or_a_reason(group, dispatcher, covered, excused):
    ops = getattr(dispatcher, group)
    print(f"{group}: {len(ops & covered)} of {len(ops)} base ops")
    assert len(ops) > 100
    unknown = sorted(ops - covered - excused)
    if unknown and dispatcher.release > LEVEL_WITH:
        pytest.skip(f"this torch is newer than the table, which does not know {unknown}")
    assert not unknown, f"add a row, or an entry in left_out: {unknown}"


def test_few_ops_with_a_cpu_kernel_lack_a_row(dispatcher, covered):
    ops = dispatcher.with_cpu_kernel & dispatcher.taking_tensors
    print(f"with a CPU kernel, taking tensors: {len(ops & covered)} of {len(ops)} base ops")
    assert len(ops & covered) >= LEAST_SHARE * len(ops), sorted(ops - covered)


def test_no_op_is_both_covered_and_left_out(covered, excused):
    assert sorted(covered & excused) == []


def test_each_op_left_out_has_one_reason(left_out, excused):
    assert len(left_out) == len(excused)
    assert [name for name, reason in left_out if len(str(reason).split()) < 3] == []


def test_each_op_left_out_exists(dispatcher, excused):
    if dispatcher.release != LEVEL_WITH:
        pytest.skip("the table names the ops of another torch")
    assert sorted(excused - set(dispatcher.base_of.values())) == []
