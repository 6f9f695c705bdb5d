"""What may go to another machine, and what must stay on this one."""

import re

from tcpcrawl import urls
from tcpcrawl.crawl.identity import Identity
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.errors import UsageError
from tcpcrawl.http.messages import Request
from tcpcrawl.shell import Shell

_CERTIFICATE = re.compile(r"-----BEGIN [A-Z0-9 ]*CERTIFICATE-----[^-]*-----END [A-Z0-9 ]*-----")


def refuse_netrc_login(settings: Settings) -> None:
    """Before any work is begun. The command line has refused the credentials that were typed."""
    start = urls.parse(settings.start)
    refuse_login(Request(start, headers=Identity(start, None, Secrets()).headers_for(start, None)))


def refuse_login(request: Request) -> None:
    if "\r\nAuthorization:" in request.headers:
        raise UsageError(
            f"your netrc file has a login for {request.url.hostname}, and passwords do not go with "
            "--broker, whose users could read them; to go without it, set NETRC=/dev/null"
        )


def authorities_in(ca_file: str | None) -> str | None:
    """A path would name a file of the other machine's, and the file may hold a private key too."""
    if ca_file is None:
        return None
    with open(ca_file, encoding="latin-1") as file:
        return "\n".join(_CERTIFICATE.findall(file.read())) + "\n"


def ca_file_of(authorities: str | None, shell: Shell) -> str | None:
    return None if authorities is None else shell.scratch_file(authorities.encode(errors="replace"))
