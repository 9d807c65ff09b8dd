"""Rewrites of a ground program that keep the meaning of every exposed goal."""

from circlog.passes.fold_read_once import fold_read_once
from circlog.passes.keep_relevant import keep_relevant
from circlog.passes.merge_equal_atoms import merge_equal_atoms
from circlog.passes.propagate_constants import propagate_constants
from circlog_ir.ground.program import GroundProgram

__all__ = [
    "fold_read_once",
    "keep_relevant",
    "merge_equal_atoms",
    "propagate_constants",
    "simplify",
]


def simplify(program: GroundProgram) -> GroundProgram:
    relevant = keep_relevant(program)
    settled = propagate_constants(relevant)
    return merge_equal_atoms(settled if settled is relevant else keep_relevant(settled))
