"""How requests are dealt into batches, with no broker."""

from tcpcrawl.cluster.ledger import Ledger
from tcpcrawl.cluster.losses import NOT_SENT, Losses
from tcpcrawl.cluster.messages import Answer
from tcpcrawl.failures import Cause
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.urls import parse


def deal(ledger, names):
    """Add requests for one host while there is room, and send them. Returns the batches' sizes."""
    ticket = 0
    while ledger.has_room(request := Request(parse(f"site.test/{names}{ticket}"))):
        ledger.add(ticket, request)
        ticket += 1
    batches = ledger.unsent_batches()
    ledger.on_sent(names, batches)
    return [len(batch.requests) for batch in batches]


def answer(ledger, name, sent, of):
    for number in range(of):
        page = Page(Request(parse("other.test")), failure=None if number < sent else NOT_SENT)
        ledger.on_answer(Answer(name, number, page), None)


def test_a_host_gets_a_batch_for_each_free_connection_and_none_more():
    ledger = Ledger(connections=2)
    assert deal(ledger, "ab") == [100, 100]
    assert ledger.has_room(Request(parse("other.test")))
    answer(ledger, "a", sent=100, of=100)
    assert {page.request.url.host for _, page in ledger.ready} == {"site.test"}
    assert deal(ledger, "c") == [100]


def test_batches_shrink_to_what_a_slow_host_manages_and_grow_again():
    ledger = Ledger(connections=1)
    deal(ledger, "a")
    answer(ledger, "a", sent=8, of=100)
    assert deal(ledger, "b") == [8]
    answer(ledger, "b", sent=8, of=8)
    assert deal(ledger, "c") == [11]


def test_a_lost_batch_comes_back_once_even_if_its_robot_was_only_slow():
    ledger = Ledger(connections=1)
    deal(ledger, "a")
    late = Answer("a", 0, Page(Request(parse("site.test"))))
    assert ledger.awaits(late)
    ledger.on_loss("a", "silent")
    ledger.on_loss("a", "silent")
    assert not ledger.awaits(late)
    assert [(ticket, page.failure) for ticket, page in ledger.ready] == [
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
