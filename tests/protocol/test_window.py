"""How many streams a server gets, on a simulated clock."""

import heapq
import math
from itertools import cycle, islice

import pytest

from tcpcrawl import urls
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.http.overload import Overload
from tcpcrawl.http.reply import Head
from tcpcrawl.http.window import MOST_FOR_A_PROGRAM, MOST_STREAMS, Window

PAGE = urls.parse("site.test/page")
FILE = Head(200, {"etag": '"1"'}, True, 0, b"")


def most_under_way(seconds_each, workers, round_trip, head=FILE, pages=(PAGE,), before=(PAGE,)):
    """Over 3,000 requests, which follow those `before` that came from a cache."""
    window, free_at, replies, now, most = Window(6), [0.0] * workers, [], 0.0, 0
    for url in before:
        window.time_reply(url, FILE, -round_trip, 0, math.inf)
    costs = cycle(seconds_each)
    for url in islice(cycle(pages), 3000):
        while window.is_full:
            now, sent_at, answered = heapq.heappop(replies)
            oldest = min((sent for _, sent, _ in replies), default=math.inf)
            window.time_reply(answered, head, sent_at, now, oldest)
            window.on_end(answered)
        done = max(heapq.heappop(free_at), now + round_trip / 2) + next(costs)
        heapq.heappush(free_at, done)
        heapq.heappush(replies, (done + round_trip / 2, now, url))
        window.on_request(url)
        most = max(most, len(replies))
    return most


@pytest.mark.parametrize("round_trip", [0.001, 0.02, 0.08])
def test_a_static_host_gets_all_and_an_application_few(round_trip):
    assert most_under_way([0.0002], 2, round_trip) == MOST_STREAMS
    assert most_under_way([0.2], 4, round_trip) <= 8
    assert most_under_way([0.2], 1000, round_trip) <= 8


@pytest.mark.parametrize("round_trip", [0.001, 0.02])
def test_pages_from_a_cache_do_not_hide_the_slow_ones(round_trip):
    assert most_under_way([0.0002, 0.0002, 0.2], 4, round_trip) <= 16


def test_one_short_delay_among_the_first_replies_costs_no_round_trip():
    window = Window(6)
    for late in (0, 0, 0, 0.011, 0.011, 0.011):
        window.time_reply(PAGE, FILE, 0, 0.08 + late, math.inf)
    assert window.size == MOST_STREAMS


def test_a_quick_application_gets_less_than_half_a_second_of_work():
    assert most_under_way([0.005], 1, 0.02) * 0.005 < 0.5


def test_the_quickest_program_gets_no_more_than_its_queue_holds():
    assert most_under_way([0.0002], 2, 0.08, FILE._replace(headers={})) == MOST_FOR_A_PROGRAM


@pytest.mark.parametrize("status", [429, 500, 503])
def test_quick_refusals_do_not_widen_the_window(status):
    assert most_under_way([0.0002], 2, 0.08, FILE._replace(status=status)) == 6


def test_a_quick_manual_says_nothing_of_the_program_beside_it():
    manual = [urls.parse("site.test/manual.html")] * 50
    pages = [urls.parse(f"site.test/{target}") for target in ("app/1", "app?id=1")]
    assert most_under_way([0.2], 4, 0.02, pages=pages, before=manual) <= 8


def test_one_url_of_another_shape_takes_only_its_share():
    window, manual = Window(6), urls.parse("site.test/manual.html")
    for _ in range(6):
        window.time_reply(manual, FILE, 0, 0.08, math.inf)
    window.on_request(PAGE)
    while not window.is_full:
        window.on_request(manual)
    assert window.under_way == 1 + math.ceil(MOST_STREAMS * 5 / 6)


def is_dropped(overload, status, place, now=0):
    return overload.is_to_blame(Page(Request(PAGE), status), place, 0, now)


def test_an_error_among_few_requests_stands():
    assert not is_dropped(Overload(), 502, place=15)


@pytest.mark.parametrize(("second", "limit"), [(200, 50), (404, 50), (502, MOST_STREAMS)])
def test_an_error_in_a_crowd_is_asked_once_more_in_quiet(second, limit):
    overload, other = Overload(), urls.parse("site.test/other")
    assert is_dropped(overload, 502, place=100)
    assert (overload.limit_for(PAGE, 0), overload.limit_for(other, 0)) == (0, MOST_STREAMS)
    overload.on_request(PAGE)
    assert overload.limit_for(other, 0) == 0
    assert not is_dropped(overload, second, place=100)
    assert overload.limit_for(other, 0) == limit


def test_a_lowered_limit_doubles_each_minute():
    overload = Overload()
    assert not is_dropped(overload, 429, place=40, now=1000)
    assert [overload.limit_for(PAGE, 1000 + s) for s in (0, 60, 120)] == [20, 40, 80]
    assert overload.limit_for(PAGE, 1e9) >= MOST_STREAMS
