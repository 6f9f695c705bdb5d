"""Usage: robots.py [scaling] [coordinator] [takeover]

Measures crawls through a real redis-server, all on loopback, and prints Markdown.
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from support.broker import Cluster, kill
from support.commands import ENVIRONMENT, ROOT, wait_until
from support.realservers import free_port, nginx, public_folder
from support.scripted import Site, linking, reply, silence

ROUNDS = 3
LINKS_EACH = 5
# Hosts, and the seconds that they take. With the quicker ones, robots on one machine lack CPU.
SLOW_WEBS = ((400, 3), (200, 1))
SITE_SIZES = (5_000, 30_000)


@contextmanager
def slow_hosts(count, delay):
    """Gives their URLs, and a list that gains an item for each request."""
    loop, port, asked = asyncio.new_event_loop(), free_port(), []
    addresses = [f"127.0.{1 + number // 250}.{1 + number % 250}" for number in range(count)]

    class Slow(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, request):
            asked.append(request)
            loop.call_later(delay, self.transport.write, reply(type="text/plain"))

    loop.run_until_complete(loop.create_server(Slow, addresses, port))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield [f"http://{address}:{port}/" for address in addresses], asked
    loop.call_soon_threadsafe(loop.stop)


@contextmanager
def robots(number):
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        started = [cluster.start("robot") for _ in range(number)]
        wait_until(lambda: all(robot.said() for robot in started))
        yield cluster, started


def start(*arguments, before=(), **options):
    command = [*before, ROOT / "bin/tcpcrawl", *map(str, arguments)]
    return subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, **options)


def timed(*arguments):
    """Seconds, CPU seconds and peak bytes of the command. Robots are no children of it."""
    process = start(*arguments, before=("time", "-f", "%e %U %S %M"), stderr=subprocess.PIPE)
    said = process.communicate(timeout=600)[1].decode()
    if process.returncode:
        raise SystemExit(said)
    seconds, user, system, kilobytes = map(float, said.split()[-4:])
    return seconds, user + system, kilobytes * 1024


def scaling():
    print(
        f"`check` of a page with {LINKS_EACH} links to each of many slow hosts.\n\n"
        "| Hosts | Reply, s | Robots | Requests | Seconds | Speed-up |\n|---|---|---|---|---|---|"
    )
    for count, delay in SLOW_WEBS:
        runs = dict.fromkeys((1, 2, 4))
        with slow_hosts(count, delay) as (hosts, asked):
            links = (f"{host}{number}" for number in range(LINKS_EACH) for host in hosts)
            site = Site({"/": linking(*links)})
            for number in runs:  # Once each: nearly all of the time is waiting.
                with robots(number) as (cluster, _):
                    asked.clear()
                    seconds, *_ = timed("check", "-r", site.url, "--broker", cluster.url)
                    runs[number] = (seconds, len(asked))
        for number, (seconds, requests) in runs.items():
            gain = runs[1][0] / seconds
            print(f"| {count} | {delay} | {number} | {requests:,} | {seconds:.1f} | {gain:.2f}× |")


def write_site(folder, pages):
    """A tree with 20 branches at each page, and 30 links across."""
    folder.mkdir()
    chance = random.Random(1)
    for page in range(pages):
        below = range(20 * page + 1, min(20 * page + 21, pages))
        links = (f"{other}.html" for other in (*below, *chance.choices(range(pages), k=30)))
        (folder / f"{page}.html").write_text(linking(*links) + "word " * 3800)


def coordinator():
    print(
        "`crawler` with 2 robots, on generated pages of 20 kB and 30 to 50 links, from nginx.\n\n"
        "| Pages | Seconds | Coordinator's CPU, s | Its memory, MB | Catalog, MB "
        "| Broker's memory, MB |\n|---|---|---|---|---|---|"
    )
    figures = []
    for pages in SITE_SIZES:
        with public_folder() as folder, nginx(folder) as server, robots(2) as (cluster, _):
            write_site(folder / "site", pages)
            crawl = ("crawl", f"{server.host}/site/0.html", "inf", "--broker", cluster.url)
            crawl += ("--follow-traps",)  # All its pages have the same text.
            runs = [timed(*crawl, "--dir", folder / str(number)) for number in range(ROUNDS)]
            if (saved := len(list((folder / "0/data").rglob("*.html")))) != pages:
                raise SystemExit(f"the crawl saved {saved:,} of {pages:,} pages")
            seconds, cpu, memory = statistics.median_low(runs)
            catalog = (folder / "0/crawl.db").stat().st_size
            broker = cluster.redis.info("memory")["used_memory_peak"]
        megabytes = " | ".join(f"{size / 1e6:.0f}" for size in (memory, catalog, broker))
        print(f"| {pages:,} | {seconds:.1f} | {cpu:.1f} | {megabytes} |")
        figures.append((pages, cpu, memory, catalog))
    pages, cpu, memory, catalog = (large - small for small, large in zip(*figures, strict=True))
    print(
        f"\nOne page more costs the coordinator {1000 * cpu / pages:.2f} ms, "
        f"{memory / pages:,.0f} bytes of memory and {catalog / pages:,.0f} of catalog, "
        f"so one core keeps up with {pages / cpu:,.0f} pages a second."
    )


def takeover():
    site = Site({"/": silence})
    with robots(1) as (cluster, (first,)), start("check", site.url, "--broker", cluster.url) as run:
        wait_until(site.asked)
        kill(first)
        killed_at = time.monotonic()
        cluster.start("robot")
        wait_until(lambda: len(site.asked()) == 2)
        run.terminate()
    seconds = site.log[-1].time - killed_at
    print(f"From `kill -9` of a robot until another repeats its request: {seconds:.1f} s.")


def main(names):
    jobs = {job.__name__: job for job in (scaling, coordinator, takeover)}
    if set(names) - set(jobs):
        raise SystemExit(__doc__)
    for name in names or jobs:
        jobs[name]()
        print(flush=True)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[1]:.1f}.")


if __name__ == "__main__":
    main(sys.argv[1:])
