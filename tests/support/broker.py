"""A real redis-server on a free loopback port, and the robots and servers that work for it."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import redis

from support.commands import ENVIRONMENT, ROOT
from support.realservers import free_port, listening, program


class Cluster:
    """Use it in a with block. REDIS_SERVER=valkey-server tries another program."""

    def __init__(self, folder, *options, tls=None):
        """`tls` is a file with a key and its chain."""
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.redis = redis.Redis.from_url(self.url, protocol=2)
        self.folder = folder
        (folder / "tmp").mkdir(parents=True)
        ports = ["--port", self.port]
        if tls:
            ports = ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no"]
            ports += ["--tls-cert-file", tls, "--tls-key-file", tls]
        server = program(os.environ.get("REDIS_SERVER", "redis-server"))
        fixed = ["--bind", "127.0.0.1", "--dir", folder, "--save", ""]
        self._command = [server, *map(str, (*ports, *fixed, *options))]
        self._running = ExitStack()
        self._workers = []

    def __enter__(self):
        self.start_broker()
        return self

    def __exit__(self, *_):
        for worker in self._workers:
            kill(worker)
        self._running.close()
        self.redis.close()

    def start_broker(self):
        self._running.enter_context(listening(self._command, self.port))

    def kill_broker(self):
        os.kill(self.redis.info("server")["process_id"], signal.SIGKILL)
        self._running.close()
        self.redis.connection_pool.disconnect()

    def start(self, command, *options, url=None, env=None):
        """A robot or a server. `.said()` gives all that it has printed."""
        log = self.folder / f"{command}-{len(self._workers)}.log"
        with log.open("w") as output:
            worker = subprocess.Popen(
                [ROOT / "bin/tcpcrawl", command, "--broker", url or self.url, *map(str, options)],
                env=ENVIRONMENT | {"TMPDIR": str(self.folder / "tmp")} | (env or {}),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        worker.said = log.read_text
        self._workers.append(worker)
        return worker

    def keys(self, pattern="*"):
        return [key.decode() for key in self.redis.keys(pattern)]


@contextmanager
def in_background(lab, *arguments, **options):
    """A coordinator or a client, which would wait for ever if its test failed."""
    with lab.start(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def kill(worker):
    """With its children, as a power cut would."""
    if worker.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
