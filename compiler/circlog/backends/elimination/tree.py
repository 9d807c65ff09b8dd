"""Contraction trees: an order in which to multiply tables, summing out variables when possible."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import inf, prod

Scope = frozenset[int]

_CROWD = 8


class TooWideError(Exception):
    pass


class ContractionTree:
    """The first nodes are the given tables. Each later one is the product of two others."""

    def __init__(self, scopes: Sequence[Scope], sizes: Sequence[int]) -> None:
        self.leaf_count = len(scopes)
        self.scopes = list(scopes)
        self.children: dict[int, tuple[int, int]] = {}
        self.sizes = sizes

    def size(self, scope: Iterable[int]) -> int:
        return prod(map(self.sizes.__getitem__, scope))

    def products(self) -> int:
        scopes = self.scopes
        return sum(
            self.size(scopes[left] | scopes[right]) for left, right in self.children.values()
        )

    def entries(self) -> int:
        """In all the tables that it makes."""
        return sum(map(self.size, self.scopes[self.leaf_count :]))

    def copy(self) -> "ContractionTree":
        other = ContractionTree(self.scopes, self.sizes)
        other.leaf_count, other.children = self.leaf_count, self.children.copy()
        return other

    def postorder(self) -> list[int]:
        """The inner nodes, each straight after its subtree, so that its operands are in cache."""
        order, pending = [], [len(self.scopes) - 1]
        while pending:
            if (node := pending.pop()) in self.children:
                order.append(node)
                pending += self.children[node]
        return order[::-1]


def tree_for_order(
    scopes: Sequence[Scope], sizes: Sequence[int], order: list[int], widest: float = inf
) -> ContractionTree:
    """Bucket elimination, multiplying each bucket's tables two at a time, the cheapest first."""
    tree = ContractionTree(scopes, sizes)
    uses = Counter(variable for scope in scopes for variable in scope)
    place = {variable: number for number, variable in enumerate(order)}
    buckets: list[list[int]] = [[] for _ in range(len(order) + 1)]

    def file(node: int) -> None:
        buckets[min(map(place.__getitem__, tree.scopes[node]), default=-1)].append(node)

    def multiply(left: int, right: int) -> int:
        first, second = tree.scopes[left], tree.scopes[right]
        finished = []
        for variable in first & second:
            uses[variable] -= 1
            if uses[variable] == 1:
                finished.append(variable)
        tree.children[len(tree.scopes)] = left, right
        tree.scopes.append((first | second).difference(finished))
        if len(tree.scopes[-1]) > widest:
            raise TooWideError
        return len(tree.scopes) - 1

    def joint_size(pair: tuple[int, int]) -> int:
        return tree.size(tree.scopes[pair[0]] | tree.scopes[pair[1]])

    for leaf in range(len(scopes)):
        file(leaf)
    for bucket in buckets:
        if len(bucket) > _CROWD:
            crowd = sorted((tree.size(tree.scopes[node]), node) for node in bucket)
            while len(crowd) > _CROWD:
                node = multiply(heapq.heappop(crowd)[1], heapq.heappop(crowd)[1])
                heapq.heappush(crowd, (tree.size(tree.scopes[node]), node))
            bucket[:] = [node for _, node in crowd]
        while len(bucket) > 1:
            pair = min(combinations(bucket, 2), key=joint_size) if len(bucket) > 2 else bucket
            bucket[:] = [*(node for node in bucket if node not in pair), multiply(*pair)]
        if bucket and bucket is not buckets[-1]:
            file(bucket[0])
    return tree
