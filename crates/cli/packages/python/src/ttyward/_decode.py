"""Builds records from the binary's JSON.

A later release may add fields and values. An unknown field is left out, and an unknown value stays
the string that it is.
"""

import dataclasses
import functools
import json
import typing
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from ._errors import TtywardError

Record = TypeVar("Record")

_hints: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def decode(kind: type[Record], text: bytes) -> Record:
    try:
        return _record(kind, json.loads(text))
    except (TypeError, ValueError) as error:
        raise TtywardError(f"ttyward printed no valid {kind.__name__}: {error}") from error


def _record(kind: type[Record], fields: object) -> Record:
    if not isinstance(fields, dict):
        raise TypeError(f"a {kind.__name__} must be an object")
    hints = _hints(kind)
    known = {name: _value(hints[name], value) for name, value in fields.items() if name in hints}
    return kind(**known)


def _value(hint: Any, value: Any) -> Any:
    if value is None:
        return None
    if hint is datetime:
        return datetime.fromisoformat(value)
    if typing.get_origin(hint) is list:
        return [_value(typing.get_args(hint)[0], item) for item in value]
    # The hint may be a record, or a union of one with None.
    for member in (hint, *typing.get_args(hint)):
        if isinstance(member, type) and dataclasses.is_dataclass(member):
            return _record(member, value)
    return value
