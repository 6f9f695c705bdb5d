"""TLS on memory buffers, so that any `connect` stage can carry it. Slow to load: import it late."""

import os
import ssl
from functools import cache

from tcpcrawl.errors import CommandError
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.routes import Tls

_RECORD = 1 << 14


class TlsClient:
    def __init__(self, tls: Tls, protocols: list[str], session: ssl.SSLSession | None) -> None:
        context = _context(tls.verify, tls.ca_file)
        context.set_alpn_protocols(protocols)
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        name = tls.server_name.strip(".").encode() or b"?"
        self.state = context.wrap_bio(self._incoming, self._outgoing, False, name, session)
        self.is_established = False
        self.has_ended = False  # By the server's close_notify. Without it, data may be missing.
        self.failure: Failure | None = None
        self.decrypt(b"")  # Writes the ClientHello.

    def encrypt(self, data: bytes) -> bytes:
        """Also returns whatever the handshake has to send."""
        if data:
            try:
                self.state.write(data)
            except ssl.SSLError:  # The connection has broken, which reading it will show.
                return b""
        return self._outgoing.read()

    def decrypt(self, data: bytes) -> bytes:
        self._incoming.write(data)
        pieces = []
        try:
            if not self.is_established:
                self.state.do_handshake()
                self.is_established = True
            while piece := self.state.read(_RECORD):
                pieces.append(piece)
            self.has_ended = True
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self.has_ended = True
        except ssl.SSLCertVerificationError as error:
            reason = error.verify_message.partition(",")[0].lower()
            self.failure = Failure(Cause.BAD_CERTIFICATE, f"bad certificate: {reason}")
        except ssl.SSLError as error:
            reason = (error.reason or "connection lost").replace("_", " ").lower()
            self.failure = Failure(Cause.UNREACHABLE, f"TLS failed: {reason}")
        return b"".join(pieces)


@cache
def _context(verify: bool, ca_file: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise CommandError(f"{ca_file} holds no certificate in PEM form") from error
    elif folder := _hashed_folder():
        context.load_verify_locations(capath=folder)
    else:
        context.load_default_certs()
    return context


def _hashed_folder() -> str | None:
    """The system's authorities in a form that is read as needed. A bundle is slow to read whole."""
    paths = ssl.get_default_verify_paths()
    if not paths.capath or {paths.openssl_cafile_env, paths.openssl_capath_env} & set(os.environ):
        return None
    return paths.capath if any(name.endswith(".0") for name in os.listdir(paths.capath)) else None
