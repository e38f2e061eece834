"""Check parameters, given in Python or as text on a command line, against the fields of a class."""

import re
from collections.abc import Mapping

import msgspec
import msgspec.inspect
import numpy as np


def fields_of(kind: type) -> dict[str, msgspec.inspect.Field]:
    info = msgspec.inspect.type_info(kind)
    assert isinstance(info, msgspec.inspect.StructType | msgspec.inspect.DataclassType)
    return {field.name: field for field in info.fields}


def configure[T](kind: type[T], owner: str, parameters: Mapping[str, object]) -> T:
    """Raises ValueError, naming `owner`, the parameter and what it may be."""
    fields = fields_of(kind)
    values = {}
    for name, value in parameters.items():
        if name not in fields:
            raise ValueError(f"{owner} has no parameter {name!r}; it has {', '.join(fields) or 'none'}")
        if isinstance(value, str) and isinstance(fields[name].type, msgspec.inspect.VarTupleType):
            value = re.split("[+,]", value)
        values[name] = value.item() if isinstance(value, np.generic) else value
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        if not (place := re.fullmatch(r"(.*) - at `\$\.(\w+).*", str(error), re.DOTALL)):
            raise ValueError(f"{owner}: {error}") from None
        cause, name = place.groups()
        expected = getattr(fields[name].type, "item_type", fields[name].type)
        if isinstance(expected, msgspec.inspect.LiteralType):
            cause = f"choose from {', '.join(map(str, expected.values))}"
        raise ValueError(f"{owner} cannot take {name}={parameters[name]!r}: {cause}") from None
