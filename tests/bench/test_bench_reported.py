"""The benchmark of reported bugs. No assertion here may show a held-out report."""

import sys

import pytest


@pytest.fixture(autouse=True)
def bench(monkeypatch, source_folder):
    monkeypatch.syspath_prepend(source_folder / "bench")
    return source_folder / "bench"


def test_every_accepted_report_has_a_plant_on_the_side_that_was_drawn(bench):
    from reported import catalog, split

    reports = {group: catalog.reports(group) for group in ("development", "held_out")}
    in_order = sorted(reports["development"] + reports["held_out"])
    lines = (bench / "reported/searches.tsv").read_text().splitlines()
    accepted = sum(line.split("\t")[1].count("A") for line in lines if not line.startswith("#"))
    assert [report.number for report in in_order] == list(range(1, accepted + 1))
    drawn = split.draw([report.url for report in in_order])
    assert drawn == {report.number for report in reports["held_out"]}
    for group, listed in reports.items():
        same = sorted(each.name for each in listed) == sorted(p.name for p in catalog.GROUPS[group])
        assert same, group


def test_a_case_that_fails_with_no_plant_catches_nothing(monkeypatch):
    from reported import catalog, runs

    def records(self, plants, selection):
        self.fired.update(plant.name for plant in plants)
        yield {"id": "always", "status": "fail"}
        if [plant.name for plant in plants] != ["topk_long"]:
            yield {"id": "planted", "status": "fail" if plants else "pass"}

    monkeypatch.setattr(runs.Search, "_records", records)
    plants = [catalog.plant_named(name) for name in ("topk_long", "mul_in_place")]
    assert runs.Search([], "core", print).alone(plants) == {"mul_in_place": "planted"}


def test_the_driver_checks_the_witness_and_names_the_catch(run_program, bench):
    options = "--plant", "cdist_direct", "--stop-after", "ops"
    lines = run_program(sys.executable, bench / "reported_bugs.py", *options).stdout.splitlines()
    assert lines[0] == "1 of 1 witnesses were seen to hold"
    assert lines[1].startswith("caught cdist_direct: core/_cdist_forward/")
    assert lines[2:] == ["chosen: caught 1 of 1 (100%)"]
