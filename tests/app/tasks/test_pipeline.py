import multiprocessing
import os
from functools import partial
from itertools import count, islice

import pytest

from app.tasks.pipeline import open_producer
from app.tasks.worker import WorkerInternalError
from tm.errors import CaesuraError, InputError


def generate_process_ids(item_count):
    for index in range(item_count):
        yield index, os.getpid(), bytes(100_000)


def raise_error(error):
    raise error


def generate_item_and_call(function):
    yield "first"
    function()


def test_items_arrive_in_order_from_another_process():
    with open_producer(partial(generate_process_ids, 30)) as items:
        indexes, process_ids, _ = zip(*items, strict=True)
    assert indexes == tuple(range(30))
    assert os.getpid() not in process_ids


@pytest.mark.parametrize(
    ("error", "expected_type", "expected_message"),
    [(InputError("bad", 7, "a.tmx"), InputError, "a.tmx, line 7: bad"), (KeyError(), WorkerInternalError, "KeyError")],
)
def test_an_error_is_raised_after_the_preceding_items(error, expected_type, expected_message):
    with open_producer(partial(generate_item_and_call, partial(raise_error, error))) as items:
        assert next(items) == "first"
        with pytest.raises(expected_type, match=expected_message):
            next(items)


def test_a_crashed_producer_is_an_error_and_not_the_end_of_the_items():
    with (
        open_producer(partial(generate_item_and_call, partial(os._exit, 0))) as items,
        pytest.raises(CaesuraError, match="stopped unexpectedly"),
    ):
        list(items)


def test_exiting_early_ends_the_process():
    children_before = set(multiprocessing.active_children())
    with open_producer(count) as items:
        assert list(islice(items, 3)) == [0, 1, 2]
    assert set(multiprocessing.active_children()) <= children_before
