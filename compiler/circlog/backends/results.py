"""What becomes of a part: a piece of circuit, or, if it is wide and asked once, its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from circlog.backends.elimination.tree import ContractionTree
from circlog_ir.circuit.circuit import Node
from circlog_ir.circuit.vtree import Vtree


class Inputs(NamedTuple):
    """Those of the whole program's circuit."""

    indicator_count: int
    parameters: Sequence[float]
    are_fixed: bool = False
    """Whether nothing is wanted but the value and the derivatives at these parameters."""


class Compiled(NamedTuple):
    root: Node | None
    """Absent if the part's value is zero."""
    tree: ContractionTree

    def vtree(self) -> Vtree:
        """Its first leaves are the shown literals."""
        vtree = Vtree(self.tree.leaf_count)
        tops: dict[int, int | None] = {leaf: leaf for leaf in range(vtree.leaf_count)}
        for node in self.tree.postorder():
            tops[node] = vtree.join(*map(tops.__getitem__, self.tree.children[node]))
        return vtree


class Solved(NamedTuple):
    log_evidence: float
    probabilities: dict[Node, float]
    """By probe, given the evidence."""
