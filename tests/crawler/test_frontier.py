"""The frontier alone, against a textbook search, on random sites that answer in any order."""

import random
from collections import deque

import pytest

from tcpcrawl import urls
from tcpcrawl.crawl.frontier import Frontier, Stack, Visit


def textbook_depths(links, redirects):
    """A link costs one step and a redirect none, so a redirect's target goes to the front."""
    depths, queue = {}, deque([(0, 0)])
    while queue:
        page, depth = queue.popleft()
        if page not in depths:
            depths[page] = depth
            if page in redirects:
                queue.appendleft((redirects[page], depth))
            else:
                queue.extend((target, depth + 1) for target in links[page])
    return depths


def walk(frontier, links, redirects, draw):
    """Returns each page's depth at each time that it is taken."""
    url = {page: urls.parse(f"localhost/{page}") for page in links}
    taken, unanswered, unread = {}, [], []  # A page is answered first, and its links read later.
    frontier.push(Visit(url[0], 0))
    while True:
        while one := frontier.take(all_answered=not unanswered):
            taken.setdefault(int(one[1].url.target[1:]), []).append(one[1].depth)
            unanswered.append(one)
        if not (stages := [stage for stage in (unanswered, unread) if stage]):
            return taken
        stage = draw.choice(stages)
        ticket, visit = stage.pop(draw.randrange(len(stage)))
        page = int(visit.url.target[1:])
        if page in redirects:
            onward = visit._replace(url=url[redirects[page]], chain=(*visit.chain, (visit.url, 0)))
            frontier.finish(ticket, [] if onward.is_repeat else [onward])
        elif stage is unanswered:
            unread.append((ticket, visit))
        else:
            frontier.finish(ticket, [Visit(url[each], visit.depth + 1) for each in links[page]])


@pytest.mark.parametrize("kind", [Frontier, Stack])
def test_each_page_gets_its_shortest_depth(kind):
    for seed in range(500):
        draw = random.Random(seed)
        pages = range(draw.randrange(2, 40))
        links = {page: draw.choices(pages, k=draw.randrange(5)) for page in pages}
        redirects = {page: draw.choice(pages) for page in pages if draw.random() < 0.3}
        taken, expected = walk(kind(), links, redirects, draw), textbook_depths(links, redirects)
        assert {page: depths[-1] for page, depths in taken.items()} == expected, seed
        if kind is Frontier:  # Breadth first, it is right the first time.
            assert all(len(depths) == 1 for depths in taken.values()), seed
