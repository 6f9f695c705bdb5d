"""Starts lib/connect.sh for a route, and reads from its stderr how the connection ended."""

import os
import re

from tcpcrawl.pipes import Pipes
from tcpcrawl.shell import Shell, can_read, failure_of, last_words
from tcpcrawl.stages.index import stall_of
from tcpcrawl.stages.route import Ending, Route, Tls


class ScriptRelay:
    def __init__(self, shell: Shell, route: Route, pipes: Pipes) -> None:
        arguments = [route.address, str(route.port)]
        secrets = {}
        if route.tls:
            if tunnel := route.tls.tunnel:
                host, _, port = tunnel.destination.rpartition(":")
                proxy = f"[{route.address}]" if ":" in route.address else route.address
                arguments = [host.strip("[]"), port, "-proxy", f"{proxy}:{route.port}"]
                if tunnel.user:
                    arguments += ["-proxy_user", tunnel.user, "-proxy_pass", "env:PROXY_PASSWORD"]
                    secrets = {"PROXY_PASSWORD": tunnel.password}
            arguments += _openssl_options(route.tls)
        self._process = shell.start(
            "connect",
            *arguments,
            stdin=pipes.their_stdin,
            stdout=pipes.their_stdout,
            secrets=secrets,
        )
        os.close(pipes.their_stdout)
        self._its_stdin = pipes.their_stdin

    def finish(self) -> Ending:
        os.close(self._its_stdin)
        said = last_words(self._process)
        if self._process.returncode == 0:
            return Ending(True, "")
        if self._process.returncode in (126, 127):  # The shell's "no such program".
            raise failure_of("connect", said)
        if found := re.search(r"verify error:num=\d+:(.*)\n(?!(?s:.*)verify return:1)", said):
            return Ending(False, f"bad certificate: {found[1].lower()}")
        if found := re.search(r"HTTP CONNECT failed, reason= *(.*)", said):
            return Ending(False, f"the proxy refused: {found[1].strip()}")
        if _has_connected(said):
            return Ending(True, "connection lost")
        if found := re.search(r"connect:errno=([1-9]\d*)", said):
            return Ending(False, os.strerror(int(found[1])).lower())
        if found := re.search(r": connect: (.*)", said):
            return Ending(False, found[1].lower())
        found = re.search(r":SSL routines:[^:]*:([^:]*)", said)
        return Ending(False, f"TLS failed: {found[1]}" if found else "connection lost")

    def stop(self, is_overdue: bool = False) -> Ending:
        has_left_input = is_overdue and can_read(self._its_stdin)
        os.close(self._its_stdin)
        self._process.kill()
        said = last_words(self._process)
        if has_left_input and said.startswith("connected"):
            raise stall_of(["connect"])
        return Ending(_has_connected(said), "")


def _has_connected(said: str) -> bool:
    """The script says so itself; openssl names each certificate that it is shown."""
    return re.search(r"^(connected|depth=)", said, re.MULTILINE) is not None


def _openssl_options(tls: Tls) -> list[str]:
    is_address = re.fullmatch(r"[\d.]+|.*:.*", tls.server_name)
    options = ["-noservername"] if is_address else ["-servername", tls.server_name]
    options += ["-min_protocol", "TLSv1.2"]
    if not tls.verify:
        return [*options, "-no-CAfile", "-no-CApath"]
    # Without the first, a bad certificate passes; without the second, one for another name does.
    options += ["-verify_return_error", "-verify_ip" if is_address else "-verify_hostname"]
    options += [tls.server_name, "-no-CAfile", "-no-CApath"]
    return options + (["-CAfile", tls.ca_file] if tls.ca_file else _system_authorities())


def _system_authorities() -> list[str]:
    """The same ones as the twin trusts."""
    import ssl

    paths = ssl.get_default_verify_paths()
    # A folder with hashed names is read as needed; a bundle is read whole, for every connection.
    is_hashed = paths.capath and any(name.endswith(".0") for name in os.listdir(paths.capath))
    options = ["-CApath", paths.capath] if is_hashed else []
    if paths.cafile and (not is_hashed or paths.openssl_cafile_env in os.environ):
        options += ["-CAfile", paths.cafile]
    return options
