"""Finding the names that a pattern such as `digit(a,_)` stands for."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"|-?\d+(?:\.\d+)?\b|\w+|\S""")
_NUMBER = re.compile(r"((?:(?<![\w)])-)?\d+(?:\.\d+)?)")
_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


class Catalogue:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)

    def matches(self, pattern: str) -> list[str]:
        """Sorted, with numbers by their values."""
        if pattern in self._names:
            return [pattern]
        wanted = _TOKEN.findall(pattern)
        if "_" not in wanted:
            return self._by_tokens.get(tuple(wanted), [])
        found = (names for tokens, names in self._by_tokens.items() if _fits(tokens, wanted))
        return sorted((name for names in found for name in names), key=_natural)

    @cached_property
    def _by_tokens(self) -> dict[tuple[str, ...], list[str]]:
        names: dict[tuple[str, ...], list[str]] = {}
        for name in sorted(self._names):
            names.setdefault(tuple(_TOKEN.findall(name)), []).append(name)
        return names


def is_pattern(text: str) -> bool:
    return "_" in _TOKEN.findall(text)


def _fits(tokens: Sequence[str], pattern: Sequence[str]) -> bool:
    at = 0
    for token, following in zip(pattern, [*pattern[1:], None]):
        if at == len(tokens) or token not in ("_", tokens[at]):
            return False
        at = _term_end(tokens, at, following) if token == "_" else at + 1
    return at == len(tokens)


def _term_end(tokens: Sequence[str], start: int, following: str | None) -> int:
    depth = _NESTING.get(tokens[start], 0)
    for at in range(start + 1, len(tokens)):
        if not depth and (tokens[at] == following or (following and tokens[at] in ",)]}")):
            return at
        depth += _NESTING.get(tokens[at], 0)
    return len(tokens)


def _natural(name: str) -> tuple[list[str | float], str]:
    parts = _NUMBER.split(name)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)], name
