"""The three groups of plants, and the reports that two of them stand for."""

from pathlib import Path
from typing import NamedTuple

from reported import development, held_out, known
from reported.plant import Plant, Unplanted

GROUPS: dict[str, list[Plant | Unplanted]] = {
    "development": development.PLANTS,
    "held_out": held_out.PLANTS,
    "known": known.PLANTS,
}


class Report(NamedTuple):
    number: int
    name: str
    url: str


def reports(group: str) -> list[Report]:
    lines = (Path(__file__).parent / group / "reports.tsv").read_text().splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [Report(int(row[0]), row[1], row[2]) for row in rows]


def plant_named(name: str) -> Plant:
    for plants in GROUPS.values():
        for plant in plants:
            if plant.name == name and isinstance(plant, Plant):
                return plant
    raise ValueError(f"there is no plant named {name}")
