"""Apache, nginx and Caddy on a free loopback port, with a config of their own. No root is needed.

As a program: python -m support.realservers FOLDER COMMAND... runs COMMAND with Apache serving
FOLDER, and with SITE_HOST and ACCESS_LOG in its environment.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


def _manual(*patterns):
    """The first pattern is for Debian and Ubuntu, and the second for Fedora."""
    docs = Path("/usr/share/doc")
    starts = (start for each in patterns for start in sorted(docs.glob(f"{each}/index.html")))
    return next(starts, docs / patterns[0] / "index.html").parent


REAL_SITES = {
    "postgresql": _manual("postgresql-doc-*/html", "postgresql-docs/html"),
    "python": _manual("python3.*[0-9]/html", "python3-docs/html"),
    "sqlite": _manual("sqlite3", "sqlite-doc"),
}
_TYPES = {
    "text/html": "html htm",
    "text/plain": "txt",
    "text/css": "css",
    "text/javascript": "js",
    "image/png": "png",
    "image/gif": "gif",
    "image/jpeg": "jpg",
    "image/svg+xml": "svg",
    "application/pdf": "pdf",
    "application/xml": "xml",
}
_APACHE_MODULES = ("/usr/lib/apache2/modules", "/usr/lib64/httpd/modules", "/usr/libexec/apache2")


class Logged(NamedTuple):
    client_port: str
    method: str
    target: str
    status: int
    protocol: str


class Running(NamedTuple):
    port: int
    log: Path

    @property
    def host(self):
        return f"127.0.0.1:{self.port}"

    def take_log(self):
        """The requests since the last call."""
        size = -1
        while size != (size := self.log.stat().st_size):  # A line follows its reply.
            time.sleep(0.05)
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return [_logged(line) for line in lines]


def _logged(line):
    if line.startswith("{"):  # Caddy's.
        entry = json.loads(line)
        fields = (entry["request"][name] for name in ("remote_port", "method", "uri"))
        return Logged(*fields, entry["status"] or 200, entry["request"]["proto"])
    port, method, target, protocol, status = line.split()
    return Logged(port, method, target, int(status), protocol)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(*names):
    path = os.environ["PATH"] + ":/usr/sbin:/usr/local/sbin"
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    if not found:
        raise RuntimeError(f"{names[0]} is not installed; 'make test' installs it")
    return found


@contextmanager
def apache(root, *, tls=None, modules=(), extra=""):
    """The event MPM with 100 requests a connection. `tls` is a file with a key and its chain."""
    with _workplace() as (folder, running):
        home = next(filter(os.path.isdir, _APACHE_MODULES))
        names = ["mpm_event", "unixd", "log_config", "authz_core", "dir", "mime", *modules]
        names += ["ssl"] if tls else []
        (folder / "types").write_text("".join(f"{k} {v}\n" for k, v in _TYPES.items()))
        lines = [
            *(
                f"LoadModule {name}_module {home}/mod_{name}.so"
                for name in names
                if os.path.exists(f"{home}/mod_{name}.so")  # The others are built in.
            ),
            f"ServerRoot {folder}\nServerName localhost\nPidFile pid\nErrorLog errors",
            f'Listen {running.host}\nDocumentRoot "{root}"\nTypesConfig types',
            f'CustomLog {running.log} "%{{remote}}p %r %>s"',
            "KeepAlive On\nMaxKeepAliveRequests 100",
            "User #65534\nGroup #65534" if os.geteuid() == 0 else "",
            f"SSLEngine on\nSSLCertificateFile {tls}" if tls else "",
            extra,
        ]
        (folder / "config").write_text("\n".join(lines) + "\n")
        command = [program("apache2", "httpd"), "-f", folder / "config", "-DFOREGROUND"]
        with listening(command, running.port):
            yield running


@contextmanager
def nginx(root, *, tls=None, extra="", zones=""):
    """With `tls`, it offers HTTP/2. `extra` goes into the server block, and `zones` before it."""
    with _workplace() as (folder, running):
        secure = f" ssl http2; ssl_certificate {tls}; ssl_certificate_key {tls}" if tls else ""
        secure += "; ssl_protocols TLSv1.2 TLSv1.3" if tls else ""
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "config").write_text(f"""
            daemon off; pid {folder}/pid; error_log {folder}/errors;
            events {{}}
            http {{
                types {{ {" ".join(f"{k} {v};" for k, v in _TYPES.items())} }}
                default_type application/octet-stream;
                {" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in temporary)}
                log_format short '$remote_port $request $status';
                access_log {running.log} short;
                {zones}
                server {{ listen {running.host}{secure}; root "{root}"; {extra} }}
            }}""")
        command = [program("nginx"), "-c", folder / "config", "-e", folder / "errors"]
        with listening(command, running.port):
            yield running


@contextmanager
def caddy(root, *, tls):
    """Over https with HTTP/2. It asks no authority for a certificate, and opens no other port."""
    with _workplace() as (folder, running):
        (folder / "Caddyfile").write_text(f"""
            {{
                admin off
                auto_https off
                ocsp_stapling off
                default_sni 127.0.0.1
                servers {{
                    protocols h1 h2
                }}
            }}
            https://:{running.port} {{
                bind 127.0.0.1
                tls {tls} {tls}
                root * "{root}"
                file_server {{
                    disable_canonical_uris
                }}
                log {{
                    output file {running.log} {{
                        roll_disabled
                    }}
                }}
            }}""")
        homes = [f"{name}={folder}" for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")]
        command = ["env", *homes, program("caddy"), "run", "--config", folder / "Caddyfile"]
        with listening(command, running.port):
            yield running


@contextmanager
def listening(command, port):
    """Run a server for the length of a with block."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet) as process:
        try:
            deadline = time.monotonic() + 20
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"this did not start: {command}")
                time.sleep(0.02)
            yield
        finally:
            process.terminate()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _workplace():
    with tempfile.TemporaryDirectory(prefix="tcpcrawl-server-") as name:
        yield Path(name), Running(free_port(), Path(name, "access.log"))


@contextmanager
def public_folder():
    """A folder that a server can read after it has given up root."""
    with tempfile.TemporaryDirectory(prefix="tcpcrawl-site-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


if __name__ == "__main__":
    with public_folder() as copy:
        shutil.copytree(sys.argv[1], copy / "site", copy_function=shutil.copyfile)
        with apache(copy / "site") as server:
            given = {"SITE_HOST": server.host, "ACCESS_LOG": str(server.log)}
            sys.exit(subprocess.call(sys.argv[2:], env=os.environ | given))
