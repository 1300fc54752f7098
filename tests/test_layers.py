"""Includes point one way: down the list in docs/architecture.md, with no cycle within a layer."""

import graphlib
import re
from pathlib import PurePath

import pytest

LAYERS = "include base model registry decorators bridge opinfo reports harness suites tools cli"


def includes_under(root):
    """Each C or C++ file of the layers, and the project's headers that it includes."""
    return {
        PurePath(path.relative_to(root)): [
            PurePath(name if (root / name).exists() else f"include/{name}")
            for name in re.findall(r'^#include "(.*\.h)"', path.read_text(), re.MULTILINE)
            if name.count(".") == 1  # page.css.h is generated
        ]
        for layer in LAYERS.split()
        for path in (root / layer).rglob("*")
        if path.suffix in (".c", ".h", ".cpp")
    }


def check(includes):
    height = LAYERS.split().index
    folders = {}
    for file, headers in includes.items():
        for header in headers:
            assert height(header.parts[0]) <= height(file.parts[0]), f"{file} includes {header}"
            folders.setdefault(file.parent, set()).update({header.parent} - {file.parent})
    graphlib.TopologicalSorter(includes).prepare()
    graphlib.TopologicalSorter(folders).prepare()


def test_no_include_points_up_or_round(source_folder):
    includes = includes_under(source_folder)
    assert PurePath("model/case.h") in includes[PurePath("model/record.h")]
    check(includes)


@pytest.mark.parametrize(
    ("edges", "error"),
    [
        ({"reports/a.c": "harness/b.h"}, AssertionError),
        ({"base/a.h": "base/b.h", "base/b.h": "base/a.h"}, graphlib.CycleError),
        ({"tools/a/a.c": "tools/b/b.h", "tools/b/b.c": "tools/a/a.h"}, graphlib.CycleError),
    ],
)
def test_such_an_include_is_noticed(edges, error):
    with pytest.raises(error):
        check({PurePath(file): [PurePath(header)] for file, header in edges.items()})
