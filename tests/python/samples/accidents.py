"""Tests that plain pytest passes, or might. Each is named for the status that it should get."""

import os
import sys
import threading
import unittest

import pytest
import torch


def use(op="abs"):
    return getattr(torch.ones(4, device="sim"), op)().cpu()


def in_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


class TestSubtests(unittest.TestCase):
    def test_skip_all_of_them(self):
        use()
        for size in (1, 2):
            with self.subTest(size=size):
                self.skipTest("too small")

    def test_pass_one_of_them(self):
        for size in (1, 2):
            with self.subTest(size=size):
                if size == 1:
                    self.skipTest("too small")
                use()


def test_skip_all_subtests(subtests):
    use()
    with subtests.test():
        pytest.skip("too small")


@pytest.mark.parametrize(
    "strict", [pytest.param(each, marks=pytest.mark.xfail(strict=each)) for each in (False, True)]
)
def test_xfail_in_a_subtest(subtests, strict):
    with subtests.test():
        assert use().sum() == 0


def test_fail_in_a_thread():
    def check():
        assert use().sum() == 0

    use()
    in_thread(check)


def test_missing_in_a_thread():
    use()
    in_thread(lambda: use("lgamma"))


def test_pass_though_a_thread_exits():
    use()
    in_thread(sys.exit)


def test_missing_behind_a_pattern_for_anything():
    with pytest.raises(RuntimeError, match=r".*"):
        use("lgamma")


@pytest.mark.xfail(strict=True)
def test_xfail_since_the_error_is_a_missing_kernel():
    with pytest.raises(RuntimeError):
        use("lgamma")


def test_fail_in_the_words_of_an_xpass():
    use()
    pytest.fail("Unexpected success: it should have raised")


@pytest.fixture
def result():
    return torch.ones(4, device="sim").erfinv()


def test_fallback_in_a_fixture(result):
    assert result.cpu().isinf().all()


def test_fallback_in_a_fixture_asked_for_late(request):
    request.getfixturevalue("result")


@pytest.fixture
def checked_afterwards():
    yield
    raise AssertionError("a leak")


def test_fail_in_teardown(checked_afterwards):
    use()


@pytest.mark.xfail(strict=True, raises=ValueError)
def test_fail_in_teardown_after_an_xpass(checked_afterwards):
    use()


def test_fail_though_it_expects_the_error_that_ends_the_device():
    use()
    with pytest.raises(RuntimeError):
        use("tan")


def test_fail_by_exiting_python():
    use()
    sys.exit(0)


def test_crash_by_exiting_pytest():
    use()
    pytest.exit("done", 0)


def test_crash_by_exiting_the_process():
    use()
    os._exit(0)
