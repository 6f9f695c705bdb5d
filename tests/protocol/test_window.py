"""How many streams a server gets, on a simulated clock."""

import heapq
import math
from itertools import cycle

import pytest

from tcpcrawl import urls
from tcpcrawl.http.window import MOST_STREAMS, Window

PAGE = urls.parse("site.test/page")


def most_under_way(seconds_each, workers, round_trip):
    """Over 3,000 requests that follow a start page from a cache."""
    window, free_at, replies, now, most = Window(), [0.0] * workers, [], 0.0, 0
    window.time_reply(PAGE, -round_trip, 0, math.inf)
    costs = cycle(seconds_each)
    for _ in range(3000):
        while len(replies) >= max(window.size_for(PAGE), 6):
            now, sent_at = heapq.heappop(replies)
            window.time_reply(PAGE, sent_at, now, min((s for _, s in replies), default=math.inf))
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
        window.time_reply(PAGE, 0, 0.08 + late, math.inf)
    assert window.size_for(PAGE) == MOST_STREAMS


def test_a_quick_application_gets_less_than_half_a_second_of_work():
    assert most_under_way([0.005], 1, 0.02) * 0.005 < 0.5
