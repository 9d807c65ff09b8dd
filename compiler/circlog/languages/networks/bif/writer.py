"""Writing BIF with labelled rows, the one layout on whose order all readers agree."""

import re
from itertools import product

from circlog.languages.networks.quoting import quote
from circlog.languages.networks.writing import number_rows
from circlog_ir.network.network import Network

_PLAIN = re.compile(r"[A-Za-z0-9_]+")
KEYWORDS = {
    *("network", "variable", "probability", "property"),
    *("type", "discrete", "table", "default"),
}


def write(network: Network) -> str:
    names = [_spell(variable.name) for variable in network.variables]
    states = [list(map(_spell, variable.states)) for variable in network.variables]
    lines = [f"network {_spell(network.name)} {{", "}"]
    for name, listed in zip(names, states):
        kind = f"  type discrete [ {len(listed)} ] {{ {', '.join(listed)} }};"
        lines += [f"variable {name} {{", kind, "}"]
    for name, factor in zip(names, network.factors):
        parents, rows = factor.scope[:-1], number_rows(factor, ", ")
        if parents:
            lines.append(f"probability ( {name} | {', '.join(names[p] for p in parents)} ) {{")
            labels = product(*[states[parent] for parent in parents])
            lines += [f"  ({', '.join(label)}) {row};" for label, row in zip(labels, rows)]
        else:
            lines += [f"probability ( {name} ) {{", f"  table {rows[0]};"]
        lines.append("}")
    return "\n".join(lines) + "\n"


def _spell(name: str) -> str:
    return name if _PLAIN.fullmatch(name) and name not in KEYWORDS else quote(name)
