"""A job's tasks run in parallel, but their results and errors come in order."""

import threading
from concurrent.futures import CancelledError

import pytest

from retrozoo.runtime.jobs import Job


@pytest.mark.parametrize("count", [0, 1, 100])
def test_results_are_in_the_order_of_the_items(count):
    with Job(7) as job:
        assert job.run(str, iter(range(count))) == [str(number) for number in range(count)]


def test_the_first_items_error_is_raised_even_if_a_later_one_fails_sooner():
    has_failed = threading.Event()

    def fail(number):
        if number == 0:
            has_failed.wait(30)
        has_failed.set()
        raise ValueError(f"item {number}")

    with Job(2) as job, pytest.raises(ValueError, match="item 0"):
        job.run(fail, range(5))


def test_no_task_begins_after_its_job_has_ended():
    job, begun = Job(1), []

    def end(number):
        begun.append(number)
        job.__exit__()

    with pytest.raises(CancelledError):
        job.subjob(None).run(end, range(5))
    assert begun == [0]
