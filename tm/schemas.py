"""Conversion of parsed JSON, TOML and YAML to typed records, with errors that name the invalid field."""

import json
import re
from collections.abc import Mapping
from typing import Any
lazy from difflib import get_close_matches

import msgspec
from msgspec import inspect

from tm.errors import InputError

_ERROR = re.compile(r"(.*?)(?: - at (?:`key` in )?`\$([^`]*)`)?\Z", re.DOTALL)


class Schema(msgspec.Struct, frozen=True):
    """A record of a file format. Each field gives its key as `field(name=...)`, which must never change."""


class ClosedSchema(Schema, frozen=True, forbid_unknown_fields=True):
    """A `Schema` that rejects unknown keys."""


def convert_data[T](data: object, schema: type[T], subject: str, lines: Mapping[str, int] = frozendict()) -> T:
    """Convert `data` to `schema`, or raise an `InputError` that names the field and `subject`, such as "the study".

    `lines` maps the keys of `data` to their line numbers, and "" to the line of `data` itself.
    """
    try:
        return msgspec.convert(data, schema, str_keys=True)
    except msgspec.ValidationError as error:
        message, key = _describe_error(error, schema, subject)
        raise InputError(message, lines.get(key, lines.get(""))) from error


def decode_json[T](data: bytes, schema: type[T], subject: str) -> T:
    """Like `convert_data`, for a JSON file that Caesura wrote, so that any error means damage."""
    try:
        return convert_data(msgspec.json.decode(data.decode(json.detect_encoding(data))), schema, subject)
    except InputError as error:
        raise build_damage_error(error.cause) from error
    except (ValueError, RecursionError) as error:
        raise build_damage_error(f"{subject} is not valid JSON ({error})") from error


def build_damage_error(cause: str) -> InputError:
    return InputError(f"it is damaged: {cause}")


def _describe_error(error: msgspec.ValidationError, schema: object, subject: str) -> tuple[str, str]:
    """Return the message for `error` and the top-level key that it concerns."""
    cause, path = _ERROR.findall(str(error))[0]
    info: Any = inspect.type_info(schema)
    keys = []
    for key, index in re.findall(r"\.(\w+)|\[(.*?)\]", path):
        if key:
            keys.append(key)
            subject, info = f"“{key}” of {subject}", _get_field_types(info).get(key)
        else:
            subject = f"entry {int(index) + 1} of {subject}" if index.isdigit() else f"an entry of {subject}"
            info = getattr(info, "item_type", None) or getattr(info, "value_type", None)
    name = cause.partition("`")[2].removesuffix("`")
    if cause.startswith("Object missing"):
        message = f"{subject} has no field “{name}”"
    elif cause.startswith("Object contains"):
        known_keys = list(_get_field_types(info))
        similar_keys = " or ".join(f"“{key}”" for key in get_close_matches(name, known_keys, 2))
        hint = f"did you mean {similar_keys}" if similar_keys else f"expected one of {', '.join(known_keys)}"
        message = f"{subject} has the unknown field “{name}”; {hint}"
        keys.append(name)
    elif cause.startswith(("Expected", "Invalid enum")) and "`key` in" not in str(error) and _describe_type(info):
        message = f"{subject} must be {_describe_type(info)}"
    else:
        message = f"{subject} is invalid ({cause})"
    return message, keys[0] if keys else ""


def _get_field_types(info: object) -> dict[str, inspect.Type]:
    return {field.encode_name: field.type for field in getattr(info, "fields", ())}


def _describe_type(info: object) -> str:
    """Return the values that `info` allows, in users' terms, or "" if there is no description."""
    match info:
        case inspect.BoolType():
            return "true or false"
        case inspect.StrType():
            return "non-empty text in quotation marks" if info.min_length else "text in quotation marks"
        case inspect.IntType(ge=low, le=high) | inspect.FloatType(ge=low, le=high):
            noun = "a whole number" if isinstance(info, inspect.IntType) else "a number"
            return noun if low is None or high is None else f"{noun} from {low:,.0f} to {high:,.0f}"
        case inspect.EnumType():
            return "one of " + ", ".join(f'"{member.value}"' for member in info.cls)
        case inspect.UnionType(types=(inspect.IntType(), inspect.FloatType() as number) | (number, inspect.NoneType())):
            return _describe_type(number)
        case inspect.CollectionType(min_length=None, max_length=None):
            return "a list"
        case inspect.StructType() | inspect.DictType():
            return "a table"
    return ""
