"""A seeded server that cuts, resets, stalls and frames oddly. No URL may end with wrong bytes."""

import gzip
import random
from collections import Counter

import pytest

from support.scripted import APACHE, chunked, linking, reply, silence

TOTAL = 150


def body_of(target):
    generator = random.Random(target)
    return target.encode() + generator.randbytes(generator.choice([0, 50, 5000, 300_000]))


def chaos(seed):
    tries = Counter()

    def answer(request):
        tries[request.target] += 1
        generator = random.Random(f"{seed} {request.target} {tries[request.target]}")
        body, text = body_of(request.target), {"type": "text/plain"}
        middle = generator.randrange(1, len(body))
        data = generator.choice(
            [
                reply(body, **text),
                reply(body, connection="close", **text),
                reply(gzip.compress(body, 1), content_encoding="gzip", **text),
                chunked(body[:middle], body[middle:], **text),
                b"HTTP/1.1 103 Hints\r\n\r\n" + reply(body, **text),
            ]
        )
        place = generator.randrange(len(data) - 1)
        faults = ["none", "split", "cut", "reset", "drop", "stall", "junk"]
        match generator.choices(faults, weights=[60, 15, 7, 7, 6, 1, 4])[0]:
            case "split":
                request.send(data[:place])
                request.send(data[place:])
                return b""
            case "cut" | "reset" as fault:
                request.hang_up(data[:place], reset=fault == "reset")
            case "drop":
                request.hang_up(data)
            case "stall":
                request.send(data[:place])
                return silence
            case "junk":
                return b"\x00junk\r\n\r\n"
        return data

    return answer


@pytest.mark.parametrize("server", [APACHE, None])
@pytest.mark.parametrize("seed", range(3))
def test_each_url_has_the_right_bytes_or_is_reported(lab, serve, seed, server):
    site = serve({"/": linking(*range(TOTAL)), None: chaos(seed)}, server=server)
    lab.crawl(site.url, 1, "--timeout", 2)
    saved = {f"/{name}": body for name, body in lab.saved().items() if name != "index.html"}
    assert all(body == body_of(target) for target, body in saved.items())
    assert sorted([*saved, *lab.broken()]) == sorted(f"/{number}" for number in range(TOTAL))
    assert len(saved) > 0.9 * TOTAL
    assert lab.litter() == []
