"""How requests are dealt into batches, with no broker."""

from tcpcrawl.cluster.batches import BatchTracker, Losses
from tcpcrawl.cluster.messages import NOT_SENT, Answer
from tcpcrawl.failures import Cause
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.urls import parse


def deal(tracker, names):
    """Add requests for one host while there is room, and send them. Returns the batches' sizes."""
    ticket = 0
    while tracker.has_room(request := Request(parse(f"site.test/{names}{ticket}"))):
        tracker.add(ticket, request)
        ticket += 1
    batches = tracker.unsent_batches()
    tracker.on_sent(names, batches)
    return [len(batch.requests) for batch in batches]


def answer(tracker, name, sent, of):
    for number in range(of):
        page = Page(Request(parse("other.test")), failure=None if number < sent else NOT_SENT)
        tracker.on_answer(Answer(name, number, page), None)


def test_a_host_gets_a_batch_for_each_free_connection_and_none_more():
    tracker = BatchTracker(connections=2)
    assert deal(tracker, "ab") == [100, 100]
    assert tracker.has_room(Request(parse("other.test")))
    answer(tracker, "a", sent=100, of=100)
    assert {page.request.url.host for _, page in tracker.ready} == {"site.test"}
    assert deal(tracker, "c") == [100]


def test_batches_shrink_to_what_a_slow_host_manages_and_grow_again():
    tracker = BatchTracker(connections=1)
    deal(tracker, "a")
    answer(tracker, "a", sent=8, of=100)
    assert deal(tracker, "b") == [8]
    answer(tracker, "b", sent=8, of=8)
    assert deal(tracker, "c") == [11]


def test_a_lost_batch_comes_back_once_even_if_its_robot_was_only_slow():
    tracker = BatchTracker(connections=1)
    deal(tracker, "a")
    late = Answer("a", 0, Page(Request(parse("site.test"))))
    assert tracker.awaits(late)
    tracker.on_loss("a", "silent")
    tracker.on_loss("a", "silent")
    assert not tracker.awaits(late)
    assert [(ticket, page.failure) for ticket, page in tracker.ready] == [
        (ticket, NOT_SENT) for ticket in range(100)
    ]


def test_last_tries_go_one_at_a_time():
    losses, first, second = Losses(), Request(parse("a.test")), Request(parse("b.test"))
    assert [losses.verdict_on(each, "why") for each in (first, second) * 2] == [NOT_SENT] * 4
    losses.on_submit(first)
    assert losses.must_wait(second)
    assert not losses.must_wait(Request(parse("c.test")))
    assert losses.verdict_on(first, "why").cause is Cause.WORKER_LOST
    losses.on_return(first)
    assert not losses.must_wait(second)
