"""Links that act. A walk only reads, so it leaves them alone."""

import re
from urllib.parse import parse_qsl, unquote

from tcpcrawl.failures import Cause, Failure
from tcpcrawl.page.links import Kind
from tcpcrawl.urls import Url

_MARKED = Failure(Cause.ACTION, "left alone as marked as an action")
_NOFOLLOW = Failure(Cause.ACTION, "left alone as rel=nofollow, with a login")
_LOGS_OUT = Failure(Cause.ACTION, "left alone as it logs out")
_HAS_TOKEN = Failure(Cause.ACTION, "left alone as it carries a one-time token")
_DESTROYS = Failure(Cause.ACTION, "left alone as it names a destructive action")

_LOGOUT = re.compile(r"(?:^| )(?:user ?)?(?:(?:log|sign) ?(?:out|off)|end ?session)(?: |$)")
_VERB = (
    "del|delete|remove|rm|destroy|drop|erase|purge|trash|wipe|clear|empty|truncate|flush|reset|"
    "revert|rollback|undo|restore|revoke|cancel|unsubscribe|deactivate|disable|uninstall|ban|"
    "block|kill|reboot|restart|shutdown|approve|reject|publish|unpublish|toggle|unwatch|unlink"
)
_STARTS_WITH_VERB = re.compile(rf"(?:{_VERB})(?: |$)|delete|remove")
_HAS_VERB = re.compile(rf"\b(?:{_VERB})\b|^(?:delete|remove)")
_ACTION_PARAMETER = re.compile(r"a|act|do|op|cmd|command|task|mode|method|func|route|.*action")
_TOKEN_PARAMETER = re.compile(
    r"(?!.*(page|next|cont|cursor)).*(token|nonce)|.*[cx]srf.*|sec ?tok|sess ?key"
)
_SCRIPT = re.compile(r"(?i)\.(php|aspx?|jsp|cgi|do|action|pl|py)$")
_DOCUMENT = re.compile(r"(?i)\.(?!php|asp|jsp|cgi|do$|action|pl$|py$)[a-z0-9]{2,5}$")
_ID = re.compile(r"\d+|[0-9a-f-]{8,}")
_READING_ROOM = re.compile(
    r"docs?|documentation|help|manual|wiki|guides?|reference|faq|blog|news|articles?|tags?|"
    r"tutorials?|how ?to|kb|support"
)


def objection_to(url: Url, kind: Kind) -> Failure | None:
    """With a login, a plain GET can do all that its owner can. So the URL itself is judged."""
    if kind is Kind.ACTION:
        return _MARKED
    if kind is Kind.NOFOLLOW:
        return _NOFOLLOW
    query = parse_qsl(url.target.partition("?")[2], keep_blank_values=True)
    parameters = [(_words(name), _words(value)) for name, value in query]
    asked = [name for name, _ in parameters]
    asked += [value for name, value in parameters if _ACTION_PARAMETER.fullmatch(name)]
    segments = [unquote(each).partition(";")[0] for each in url.path.split("/") if each]
    if any(map(_LOGOUT.search, asked)) or _path_logs_out(segments):
        return _LOGS_OUT
    # The address of an image is often signed, and that is no action.
    if not kind.is_part and any(_TOKEN_PARAMETER.fullmatch(name) for name, _ in parameters):
        return _HAS_TOKEN
    if any(map(_STARTS_WITH_VERB.match, asked)) or any(
        _HAS_VERB.search(value) for name, value in parameters if _ACTION_PARAMETER.fullmatch(name)
    ):
        return _DESTROYS
    return _DESTROYS if _path_destroys(segments, bool(query)) else None


def _path_logs_out(segments: list[str]) -> bool:
    """/logout and /Special:UserLogout do; /help/how-to-log-out and /icons/logout.svg do not."""
    for number, segment in enumerate(segments):
        words = _words(re.sub(r"(?i)\.html?$", "", _SCRIPT.sub("", segment)))
        if _LOGOUT.search(words) and len(words.split()) <= 3:
            is_file = _DOCUMENT.search(segment) and not re.search(r"(?i)\.html?$", segment)
            if ":" in segment or not (is_file or _is_for_reading(segments[:number])):
                return True
    return False


def _path_destroys(segments: list[str], has_query: bool) -> bool:
    """/item/1/delete and /delete_user.php?id=1 do; /docs/delete/ and /sql-delete.html do not."""
    for number, segment in enumerate(segments):
        words = _words(_SCRIPT.sub("", segment))
        if _DOCUMENT.search(segments[-1]) and number == len(segments) - 1:
            words = words.removesuffix(" html") if has_query else ""
        if not _HAS_VERB.search(words):
            continue
        has_id = any(map(_ID.fullmatch, segments[max(number - 1, 0) : number + 2]))
        is_short = len(words.split()) <= 3
        is_bare = re.fullmatch(rf"({_VERB})( all| \d+)?", words)
        if _SCRIPT.search(segment) or (is_bare and has_id):
            return True
        is_call = is_short and (has_id or has_query or re.match("(delete|remove|destroy) ", words))
        if (is_bare or is_call) and not _is_for_reading(segments[:number]):
            return True
    return False


def _is_for_reading(folders: list[str]) -> bool:
    return any(_READING_ROOM.fullmatch(_words(folder)) for folder in folders)


def _words(name: str) -> str:
    """deleteItem, delete-item and DELETE_ITEM all give "delete item"."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()
