"""The binary form of whatever kpe stores or passes between its stages: MessagePack, with arrays as bytes."""

from functools import cache
from typing import Any

import msgspec
import numpy as np

FORMAT = 2
"""The version of every packed type. Whoever stores packed bytes stores this with them."""


def _pack_array(array: object) -> tuple[str, bytes]:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"cannot pack {type(array)}")
    return array.dtype.str, array.tobytes()


_encoder = msgspec.msgpack.Encoder(enc_hook=_pack_array)


def pack(value: object) -> bytes:
    return _encoder.encode(value)


def unpack[T](data: bytes, kind: type[T]) -> T:
    value: T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    return value


@cache
def _decoder(kind: object) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=lambda _, packed: np.frombuffer(packed[1], packed[0]))
