"""Changes that get past a reader's first checks, which random bytes seldom do."""

import json
import random
import re
import struct
import zlib
from collections.abc import Callable
from typing import Any

import atheris

_TOKEN = re.compile(rb"[\w.]*\w|\s+|.", re.DOTALL)
_ODD_WORDS = "0 -1 1e999 1e-999 nan inf 0x 0' 99999999999999999999 2147483648 '' \"\" _ é ² ٣ \\ \0"
_ODD_VALUES = [
    0,
    1,
    -1,
    2,
    2**24,
    2**31,
    10**30,
    0.0,
    -1.0,
    1e308,
    float("nan"),
    None,
    True,
    [],
    {},
]
_ODD_VALUES += ["", "(", "X", "\ud800", "problog", "blp", "slp", "pcfg", "lohmm", "markov", [[]]]
_PREAMBLE = struct.Struct("<8sIIQ")


def mutate_text(seeds: list[bytes]) -> Callable[[bytes, int, int], bytes]:
    odd, known = _ODD_WORDS.encode().split(), [_TOKEN.findall(seed) for seed in seeds]

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        draw = random.Random(seed)
        if draw.random() < 0.2:
            return bytes(atheris.Mutate(data, longest))
        tokens, donor = _TOKEN.findall(data), draw.choice(known)
        at, start = draw.randint(0, len(tokens)), draw.randrange(len(donor))
        run = donor[start : start + draw.choice([1, 1, 2, 5, 20])]
        new = draw.choice([[], [draw.choice(odd)], run, run, run[:2] * draw.choice([2, 110])])
        tokens[at : at + draw.choice([0, 1, 1, 1, 3, 10])] = new
        return b"".join(tokens)[:longest]

    return mutate


def mutate_circuit(data: bytes, longest: int, seed: int) -> bytes:
    """With a checksum that matches, as a faulty or hostile writer would give it."""
    draw = random.Random(seed)
    try:
        magic, version, _, length = _PREAMBLE.unpack_from(data)
        fields, arrays = (
            json.loads(data[_PREAMBLE.size :][:length]),
            data[_PREAMBLE.size + length :],
        )
    except (ValueError, struct.error):
        return bytes(atheris.Mutate(data, longest))
    if draw.random() < 0.25 and arrays:
        at = draw.randrange(len(arrays))
        arrays = arrays[:at] + bytes([draw.choice([0, 1, 127, 255, at % 64])]) + arrays[at + 1 :]
    else:
        fields = _changed(fields, draw)
    header = json.dumps(fields, separators=(",", ":")).encode()
    body = header + arrays
    whole = _PREAMBLE.pack(magic, version, zlib.crc32(body), len(header)) + body
    return bytes(atheris.Mutate(whole, longest)) if draw.random() < 0.02 else whole[:longest]


def _changed(value: Any, draw: random.Random) -> Any:
    if isinstance(value, list | dict) and value and draw.random() < 0.9:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key, how = draw.choice(keys), draw.random()
        if how < 0.08:
            del value[key]
        elif how < 0.16 and isinstance(value, list):
            value.insert(key, value[key])
        else:
            value[key] = value[draw.choice(keys)] if how < 0.24 else _changed(value[key], draw)
        return value
    if type(value) is int and draw.random() < 0.7:
        return value + draw.choice([-2, -1, 1, 2])
    if type(value) is str and draw.random() < 0.5:
        return value[: draw.randint(0, len(value))] + draw.choice(["", "(", " ", ",", "_"])
    return json.loads(json.dumps(draw.choice(_ODD_VALUES)))
