"""Messages as pandas frames, with the columns of the command's JSON."""

from collections.abc import Iterable
from datetime import UTC
from functools import cache
from typing import Any

import pandas as pd
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

_TIMESTAMP = "google.protobuf.Timestamp"
_DTYPES = {
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_DOUBLE: "float64",
    FieldDescriptor.CPPTYPE_INT32: "Int64",
    FieldDescriptor.CPPTYPE_INT64: "Int64",
    FieldDescriptor.CPPTYPE_UINT32: "Int64",
    FieldDescriptor.CPPTYPE_UINT64: "UInt64",
    FieldDescriptor.CPPTYPE_STRING: "string",
}


def frame(kind: type[Message], rows: Iterable[Message]) -> pd.DataFrame:
    """Make messages of the class `kind` into a flat table, in which what is absent is never 0."""
    return pd.DataFrame(_columns(kind.DESCRIPTOR, list(rows)))


@cache
def _names(descriptor: Any) -> dict[str, str]:
    # Only here is json_name empty unless the .proto file sets it.
    declared = DescriptorProto()
    descriptor.CopyToProto(declared)
    return {field.name: field.json_name or field.name for field in declared.field}


def _columns(descriptor: Any, rows: list[Any]) -> dict[str, "pd.Series[Any]"]:
    columns: dict[str, pd.Series[Any]] = {}
    for field in descriptor.fields:
        name = _names(descriptor)[field.name]
        values = [_value(row, field) for row in rows]
        if field.is_repeated:
            columns[name] = pd.Series(values, dtype="object")
        elif field.message_type is None:
            columns[name] = pd.Series(values, dtype=_DTYPES.get(field.cpp_type, "object"))
        elif field.message_type.full_name == _TIMESTAMP:
            times = [None if value is None else value.ToDatetime(UTC) for value in values]
            columns[name] = pd.Series(times, dtype="datetime64[us, UTC]")
        else:
            for inner, column in _columns(field.message_type, values).items():
                columns.setdefault(inner, column)
    return columns


def _value(row: Any, field: Any) -> Any:
    if field.is_repeated:
        return [] if row is None else [_item(item) for item in getattr(row, field.name)]
    # Protobuf gives 0 for a number that is absent.
    if row is None or (field.has_presence and not row.HasField(field.name)):
        return None
    value = getattr(row, field.name)
    return None if value == "" else value


def _item(item: Any) -> Any:
    if isinstance(item, Message):
        return MessageToDict(item, preserving_proto_field_name=True)
    return item
