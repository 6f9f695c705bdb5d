"""Plain data as JSON, and back. What comes back has the declared types, whoever wrote it."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from tcpcrawl.errors import CommandError

T = TypeVar("T")
_Reader = Callable[[Any], Any]


class BadMessageError(CommandError):
    """Its text names the message, as in "a malformed Batch message"."""


def pack(message: object) -> bytes:
    """A NamedTuple becomes the list of its fields, and an Enum its name."""
    return json.dumps(message, separators=(",", ":"), default=lambda member: member.name).encode()


def unpack(kind: type[T], data: bytes) -> T:
    try:
        message: T = _reader_of(cast(Any, kind))(json.loads(data))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise BadMessageError(f"a malformed {kind.__name__} message") from None
    return message


@cache
def _reader_of(kind: Any) -> _Reader:
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda value: value
    if kind is float:
        return _finite
    if kind in (str, int, bool):
        return lambda value: _exactly(kind, value)
    if origin is UnionType:
        (present,) = (_reader_of(part) for part in parts if part is not NoneType)
        return lambda value: None if value is None else present(value)
    if origin is Mapping:
        entry = _reader_of(parts[1])
        return lambda value: {key: entry(each) for key, each in _exactly(dict, value).items()}
    if origin is Sequence or (origin is tuple and parts[-1] is ...):
        item = _reader_of(parts[0])
        return lambda value: tuple(map(item, _exactly(list, value)))
    if issubclass(kind, Enum):
        return lambda value: kind[value]
    fields = [_reader_of(field) for field in get_type_hints(kind).values()]
    return lambda value: kind._make(
        [read(each) for read, each in zip(fields, _exactly(list, value), strict=True)]
    )


def _exactly(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value


def _finite(value: Any) -> Any:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise TypeError
    return value
