"""The registry as the command sees it: layers, installed profiles, and the JSON Schema."""

import json
import re
import sys

import jsonschema
import pytest

ACME = """\
version: 1
devices:
  acme:
    device_type: acme
    import: [torch_acme]
    rules:
      - {ops: [add], dtypes: [float16], expect: xfail, reason: "rounds down"}
dtypes:
  acme:
    default: [all, -complex]
"""


def skip_layer(reason):
    return f"devices: {{acme: {{rules: [{{ops: add, expect: skip, reason: {reason}}}]}}}}"


@pytest.fixture
def dispositions(devgauge):
    """The distinct ends of `list --why` lines for add in one dtype."""

    def run(*words, dtype="float16", **options):
        selection = ("--op", "add", "--dtype", dtype, "--depth", "smoke", "--why")
        done = devgauge("list", "--device", "acme", *selection, *words, **options)
        return {tuple(line.split("\t")[1:]) for line in done.stdout.splitlines()}

    return run


def test_why_names_the_rule_and_the_dictionary(dispositions, write_file):
    write_file("acme.yaml", ACME)
    assert dispositions("--registry", "acme.yaml") == {("xfail", "rounds down", "acme.yaml:7")}
    assert dispositions("--registry", "acme.yaml", dtype="complex64") == {
        ("unsupported", "the profile does not claim complex64", "acme.yaml:10")
    }


def test_an_op_that_makes_complex_numbers_needs_their_dtype(devgauge, write_file):
    write_file("acme.yaml", ACME.replace("-complex", "-complex128"))
    ops = "polar,complex,view_as_complex,_fft_r2c,linalg_eig,linalg_eigvals,_linalg_eigvals"
    words = ["--registry", "acme.yaml", "--op", ops, "--dtype", "floating", "--depth", "smoke"]
    lines = devgauge("list", "--device", "acme", "--why", *words).stdout.splitlines()
    assert {(line.split("/")[2], *line.split("\t")[1:3]) for line in lines} == {
        ("float32", "run"),
        ("float64", "unsupported", "the profile does not claim complex128"),
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(dispositions, tmp_path, encoding):
    text = ACME.replace("float16", "torch.Half").replace("\n", "\r\n")
    (tmp_path / "acme.yaml").write_bytes(text.encode(encoding))
    assert dispositions("--registry", "acme.yaml") == {("xfail", "rounds down", "acme.yaml:7")}


def test_flags_layer_over_the_variable(dispositions, write_file):
    write_file("folder/acme.yml", ACME)
    write_file("folder/notes.txt", "not: [yaml")
    write_file("first.yaml", skip_layer("first"))
    write_file("second.yaml", skip_layer("second"))
    env = {"DEVGAUGE_REGISTRY": "folder::first.yaml"}
    assert dispositions(env=env) == {("skip", "first", "first.yaml:1")}
    assert dispositions("--registry", "second.yaml", env=env) == {
        ("skip", "second", "second.yaml:1")
    }


def test_an_installed_package_adds_a_profile_without_being_imported(
    run_program, write_file, tmp_path, build_folder
):
    write_file("site/torch_acme/__init__.py", "raise SystemExit('imported')")
    profile = write_file("site/torch_acme/conformance/profile.yaml", ACME)
    write_file(
        "site/torch_acme-1.0.dist-info/entry_points.txt",
        "[console_scripts]\nx = y:z\n[devgauge.registry]\nacme = torch_acme.conformance.profile\n",
    )
    command = (sys.executable, "-m", "devgauge", "list", "--device", "acme", "--op", "add", "--why")
    env = {"PYTHONPATH": f"{build_folder / 'python'}:{tmp_path / 'site'}"}
    assert f"{profile}:7" in run_program(*command, env=env).stdout
    profile.unlink()
    message = run_program(*command, env=env, expect=2).stderr
    assert "profile.yaml" in message
    assert "entry point" in message


def test_an_unknown_op_stops_the_plan(devgauge, write_file):
    write_file("acme.yaml", ACME.replace("[add]", "[add, addcmull]"))
    done = devgauge("list", "--device", "acme", "--registry", "acme.yaml", "--op", "mm", expect=2)
    assert "acme.yaml:7:21: unknown op 'addcmull'; did you mean 'addcmul'?" in done.stderr


@pytest.fixture(scope="module")
def schema(source_folder):
    return json.loads((source_folder / "registry" / "registry.schema.json").read_text())


def test_the_schema_accepts_the_shipped_files_and_the_manuals_examples(
    schema, source_folder, write_file
):
    from devgauge._import.reading import yaml_value

    paths = list((source_folder / "registry").glob("*.yaml"))
    for page in ("registry.md", "adding-a-device.md"):
        blocks = re.findall(r"```yaml\n(.*?)```", (source_folder / "docs" / page).read_text(), re.S)
        paths += (write_file(f"{page}{i}.yaml", block) for i, block in enumerate(blocks))
    assert len(paths) > 4
    for path in paths:
        jsonschema.validate(yaml_value(path), schema)
    for wrong in ({"imports": []}, {"rules": [{"match": "*", "expect": "skip"}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"devices": {"acme": wrong}}, schema)


@pytest.mark.parametrize(
    ("part", "source", "table"),
    [
        (None, "layers.c", r"keys\[\] = \{(.*?)\};"),
        ("profile", "profile.c", r"profile_keys\[\] = \{(.*?)\};"),
        ("rule", "rules.c", r"rule_keys\[\] = \{(.*?)\};"),
        ("dictionary", "dictionary.c", r'keys\[\] = \{("default".*?)\};'),
    ],
)
def test_the_schema_and_the_manual_have_the_loaders_keys(
    schema, source_folder, part, source, table
):
    code = (source_folder / "registry" / source).read_text()
    keys = set(re.findall(r'"(\w+)"', re.search(table, code, re.S)[1]))
    assert set((schema["$defs"][part] if part else schema)["properties"]) == keys
    manual = (source_folder / "docs" / "registry.md").read_text()
    assert {key for key in keys if f"`{key}`" not in manual} == set()
