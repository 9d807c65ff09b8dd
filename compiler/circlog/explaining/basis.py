"""The atoms of a program's world that settle all the others.

A count or a sum of some atoms adds nothing to their joint states, but a circuit that had to hold it
too could be far larger. So only the basis is compiled, and the rules give the rest.
"""

from circlog.analyses.dependencies import components, parents
from circlog.sampling.worlds import Worlds, negates_itself, packed, solve, table_of
from circlog_ir.ground.program import TRUE, Atom, GroundProgram, Literal, atom_of
from circlog_runtime.traces.states import States


class Basis:
    def __init__(self, ground: GroundProgram, shown: dict[str, Literal]) -> None:
        self._ground, self._shown = ground, shown
        self._derived: list[list[Atom]] = []
        name_of = {atom_of(literal): name for name, literal in reversed(shown.items())}
        known = {TRUE} | (name_of.keys() - ground.rules.keys())
        for members in components(ground.rules, shown.values()):
            needs = {parent for atom in members for parent in parents(ground.rules, atom)}
            is_settled = needs.difference(members) <= known
            if is_settled and not negates_itself(ground.rules, members):
                self._derived.append(members)
                known.update(members)
            else:
                known.update(name_of.keys() & members)
        free = known.difference([TRUE], *self._derived)
        self.names = [name_of[atom] for atom in sorted(free)]

    def extended(self, states: States) -> States:
        """The whole worlds, given those of the basis."""
        size = len(states.codes)
        true: Worlds = {TRUE: (1 << size) - 1}
        for name, codes in zip(states, states.codes.T):
            literal = self._shown[name]
            true[atom_of(literal)] = packed(codes == (literal < 0))
        solve(self._ground, self._derived, true)
        return table_of(self._shown, true, size)
