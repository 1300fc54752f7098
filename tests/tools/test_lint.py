"""devgauge lint."""

import pytest

SPECIFIC = """\
import torch.cuda
# "cuda" in a comment, and "cpu", are fine
def test_a(x):
    y = torch.ones(2,   device='cuda:0')  # é
    torch.cuda.synchronize()
    return "é", y.cuda( ), (x
        .xpu(non_blocking=True)), y.to("cpu")

class TestMade(TestCase):
    @onlyCUDA
    @requires_nccl()
    @unittest.skipIf(not TEST_CUDA, "no card")
    @skipIfDevice("cuda", reason="generic")
    def test_b(self, device):
        init_process_group("nccl")
        x.to(f"cuda:{rank}"), x.to("cuda:1"), x.cuda(1)
        if device == "cuda":
            x.cuda()
        x.to("hpu")  # devgauge: allow
        return x.is_cuda, torch.cuda.get_device_capability()

    def test_c(self):
        device = "mps"
        x.cuda()

class TestNever(TestCase):
    def test_d(self):
        x.cuda()

instantiate_device_type_tests(TestMade, globals())
"""
FIXED = (
    SPECIFIC.replace("test_a(x)", "test_a(x, device)")
    .replace("'cuda:0'", "device")
    .replace("torch.cuda.synchronize", "torch.get_device_module(device).synchronize")
    .replace("y.cuda( )", "y.to(device )")
    .replace(".xpu(", ".to(device, ")
)


def lines_of(done):
    return [int(line.split(":")[1]) for line in done.stdout.splitlines() if ": fixed " not in line]


def test_each_finding_has_its_line_and_the_generic_form(devgauge, write_file):
    write_file("suite/test_x.py", SPECIFIC)
    done = devgauge("lint", "suite", expect=1)
    assert lines_of(done) == [
        1,
        4,
        5,
        6,
        7,
        10,
        11,
        12,
        15,
        16,
        16,
        16,
        17,
        18,
        20,
        20,
        23,
        24,
        26,
        28,
    ]
    assert "suite/test_x.py:6: .cuda(): use `.to(device)` [--fix]\n" in done.stdout
    assert "class TestNever is never instantiated by device" in done.stdout
    assert done.stdout.count("[--fix]") == 4


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}".replace("    ", "\t").encode("latin-1"),
    ],
)
def test_fix_changes_nothing_else(devgauge, tmp_path, saved):
    file = tmp_path / "test_x.py"
    file.write_bytes(saved(SPECIFIC))
    file.chmod(0o750)
    (tmp_path / "link.py").symlink_to(file)
    assert "link.py: fixed 4" in devgauge("lint", "--fix", "link.py", expect=1).stdout
    assert file.read_bytes() == saved(FIXED)
    assert file.stat().st_mode & 0o777 == 0o750


def test_a_file_that_is_wholly_fixed_passes(devgauge, write_file):
    file = write_file("test_x.py", "def test_a():\n    x.cuda()\n    y.cuda()\n")
    devgauge("lint", "--fix", file)
    assert file.read_text() == "def test_a(device):\n    x.to(device)\n    y.to(device)\n"


def test_names_come_from_the_registry(devgauge, write_file):
    write_file("test_x.py", "x.acme(), 'accl'\n")
    write_file("r.yaml", "devices: {a1: {device_type: acme, distributed_backends: [accl]}}")
    devgauge("lint", "test_x.py")
    assert lines_of(devgauge("lint", "--registry", "r.yaml", "test_x.py", expect=1)) == [1, 1]


def test_c_files_are_checked(devgauge, write_file):
    write_file(
        "a_test.c", '/* "cuda" */ DG_SKIP_ON("cuda", "a (long) wait")\nf(\'"\', "cuda:1");\n'
    )
    assert lines_of(devgauge("lint", "a_test.c", expect=1)) == [2]


def test_a_file_can_be_exempt(devgauge, write_file):
    devgauge("lint", write_file("test_x.py", "# devgauge: allow-file\n" + SPECIFIC))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.py", b"x = 1\ndef (:\n", "a.py:2: invalid syntax"),
        ("a.py", b"x = 1\n\ny = '\xff'\n", "a.py:3: not valid utf-8"),
        ("a.py", "x = 1".encode("utf-16"), "UTF-16"),
        ("a.py", b"x = " + b"-" * 100_000 + b"1", "nested"),
        ("a.txt", b"", "only these files"),
    ],
    ids=["syntax", "encoding", "utf-16", "depth", "kind"],
)
def test_a_bad_file_is_named_and_the_rest_checked(devgauge, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    (tmp_path / "b.py").write_text("x.cuda()")
    done = devgauge("lint", "--fix", name, "b.py", expect=2)
    assert message in done.stderr
    assert "b.py:1" in done.stdout
    assert (tmp_path / name).read_bytes() == data


def test_nothing_to_check_is_not_a_pass(devgauge):
    devgauge("lint", ".", expect=4)
    assert "nowhere: No such file" in devgauge("lint", "nowhere", expect=2).stderr


def test_our_own_suites_name_no_device(devgauge, source_folder):
    devgauge("lint", source_folder / "suites")
