"""How many streams a server gets, on a simulated clock."""

import heapq
import math
from itertools import cycle

import pytest

from tcpcrawl import urls
from tcpcrawl.http.overload import Overload
from tcpcrawl.http.reply import Head
from tcpcrawl.http.window import MOST_FOR_A_PROGRAM, MOST_STREAMS, Window

PAGE = urls.parse("site.test/page")
FILE = Head(200, {"etag": '"1"'}, True, 0, b"")


def most_under_way(seconds_each, workers, round_trip, head=FILE):
    """Over 3,000 requests that follow a start page from a cache."""
    window, free_at, replies, now, most = Window(), [0.0] * workers, [], 0.0, 0
    window.time_reply(PAGE, FILE, -round_trip, 0, math.inf)
    costs = cycle(seconds_each)
    for _ in range(3000):
        while len(replies) >= max(window.size_for(PAGE), 6):
            now, sent_at = heapq.heappop(replies)
            oldest = min((sent for _, sent in replies), default=math.inf)
            window.time_reply(PAGE, head, sent_at, now, oldest)
        done = max(heapq.heappop(free_at), now + round_trip / 2) + next(costs)
        heapq.heappush(free_at, done)
        heapq.heappush(replies, (done + round_trip / 2, now))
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
    window = Window()
    for late in (0, 0, 0, 0.011, 0.011, 0.011):
        window.time_reply(PAGE, FILE, 0, 0.08 + late, math.inf)
    assert window.size_for(PAGE) == MOST_STREAMS


def test_a_quick_application_gets_less_than_half_a_second_of_work():
    assert most_under_way([0.005], 1, 0.02) * 0.005 < 0.5


def test_the_quickest_program_gets_no_more_than_its_queue_holds():
    assert most_under_way([0.0002], 2, 0.08, FILE._replace(headers={})) == MOST_FOR_A_PROGRAM


@pytest.mark.parametrize("status", [429, 500, 503])
def test_quick_refusals_do_not_widen_the_window(status):
    assert most_under_way([0.0002], 2, 0.08, FILE._replace(status=status)) == 6


def crowded(others):
    overload = Overload()
    for number in range(others):
        overload.on_request(urls.parse(f"site.test/{number}"))
    return overload


def ask(overload, status, now=0):
    """Whether the reply is dropped."""
    is_dropped = overload.is_to_blame(PAGE, status, overload.on_request(PAGE), now)
    overload.on_end(PAGE)
    return is_dropped


def test_an_error_among_few_requests_stands():
    assert not ask(crowded(15), 502)


@pytest.mark.parametrize(("second", "limit"), [(200, 50), (404, 50), (502, MOST_STREAMS)])
def test_an_error_in_a_crowd_is_asked_once_more_in_quiet(second, limit):
    overload, other = crowded(100), urls.parse("site.test/other")
    assert ask(overload, 502)
    assert (overload.limit_for(PAGE, 0), overload.limit_for(other, 0)) == (0, MOST_STREAMS)
    place = overload.on_request(PAGE)
    assert overload.limit_for(other, 0) == 0
    assert not overload.is_to_blame(PAGE, second, place, 0)
    overload.on_end(PAGE)
    assert overload.limit_for(other, 0) == limit


def test_a_lowered_limit_doubles_each_minute():
    overload = crowded(40)
    assert not ask(overload, 429, now=1000)
    assert [overload.limit_for(PAGE, 1000 + s) for s in (0, 60, 120)] == [20, 40, 80]
    assert overload.limit_for(PAGE, 1e9) >= MOST_STREAMS
