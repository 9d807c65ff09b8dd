"""Probabilities that are marked to be learned: `t(_)`, `t(0.3)`, and `t(_, X)` for one per X."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self, TypeGuard

from circlog.engine.arithmetic import evaluate
from circlog.engine.bindings import Bindings, renamed, resolve, substitute, unify
from circlog.engine.choices import Disjunction, with_remainder
from circlog.engine.database import Database
from circlog.formulas.questions import Question, Result
from circlog.languages.problog.clauses import add_clause, split_clause
from circlog.languages.problog.frontend import ProgramFrontend
from circlog.languages.problog.grounding import Grounder
from circlog.languages.problog.loader import Dialect, load_program
from circlog.languages.problog.neural_heads import as_uniform, is_neural
from circlog.languages.problog.pipeline import compile_ground
from circlog.limits import Limits
from circlog.passes import simplify
from circlog.prolog.reader import Origin
from circlog_ir.circuit.model import CompiledModel
from circlog_ir.errors import CirclogError, Location, Source
from circlog_ir.ground.program import GroundProgram
from circlog_ir.terms.printer import brief, format_term
from circlog_ir.terms.term import (
    Real,
    Struct,
    Term,
    Terms,
    Var,
    has_functor,
    indicator_of,
    is_ground,
    nest,
    operands,
    variables,
)


class Marked(NamedTuple):
    """A clause with a marked head."""

    heads: Terms
    is_marked: tuple[bool, ...]
    starts: tuple[float, ...]
    """NaN for `t(_)`."""
    indices: tuple[Var, ...]
    """The clause has its own parameters for each value of these."""
    suffixes: tuple[str, ...]
    """What tells each head from earlier ones that are written alike."""
    variables: tuple[Var, ...]
    origin: Origin


def labelled_heads(clause: Term) -> list[Terms]:
    """The label and the head of each head that has a label."""
    if type(clause) is not Struct or clause.name.isalpha():
        return []
    parts = operands(split_clause(clause)[0], ";")
    labelled = (p for p in parts if has_functor(p, "::", 2) or has_functor(p, ":", 2))
    return [part.args if part.name == "::" else part.args[::-1] for part in labelled]


def add_stand_in(database: Database, clause: Term, origin: Origin) -> None:
    """With numbers that leave room for each head and for none, as its real ones may."""
    heads, (head, body) = [head for _, head in labelled_heads(clause)], split_clause(clause)
    if len(heads) < len(list(operands(head, ";"))):
        raise CirclogError("each of several heads needs a probability")
    stand_ins = [Struct("::", (Real(0.5 / len(heads)), head)) for head in heads]
    add_clause(database, Struct(":-", (nest(";", stand_ins), body)), origin)


def is_mark(label: Term) -> TypeGuard[Struct]:
    return type(label) is Struct and label.name == "t"


class MarkedProgram(ProgramFrontend):
    """Its circuit names the parameters to learn, so that the runtime alone can train it."""

    def __init__(
        self, source: Source, folder: str, limits: Limits, facts: Sequence[tuple[Term, Origin]] = ()
    ) -> None:
        self.marked: dict[Origin, Marked] = {}
        self.instances: dict[tuple[Origin, Terms], tuple[str, ...]] = {}
        """The names of the parameters that compiling has met, for each clause and its indices."""
        self._written: dict[object, tuple[dict[Term, int], dict[Term, int]]] = {}
        """For each predicate, the numbers of its marked heads: without indices, and with."""
        self._neural: list[Origin] = []
        program = load_program(source, folder, Dialect(add_clause=self._add))
        for fact, origin in facts:
            add_clause(program.database, fact, origin)
        super().__init__(program, limits)
        self.operators = program.database.operators

    def answer(self, question: Question) -> Result | None:
        self._require_values()
        return super().answer(question)

    def compile(self, expose: Sequence[str]) -> CompiledModel:
        return self._with_marks(self.grounded(expose)) if self.marked else super().compile(expose)

    def without_queries(self) -> Self:
        self._require_values()
        return super().without_queries()

    def compile_for(self, atoms: Sequence[tuple[Term, Origin]]) -> CompiledModel:
        """For the program's own evidence and these atoms alone."""
        grounder = Grounder(self._program, self._limits)
        grounder.ground.evidence = grounder.own_evidence()
        for atom, origin in atoms:
            grounder.expose(atom, origin)
        return self._with_marks(grounder)

    def names(self, marked: Marked, values: Terms) -> tuple[str, ...]:
        bindings: Bindings = dict(zip(marked.indices, values))
        named = set(variables(*marked.heads))
        unnamed = "".join(f"[{brief(bindings[v])}]" for v in marked.indices if v not in named)
        texts = (format_term(resolve(head, bindings), self.operators) for head in marked.heads)
        parts = zip(texts, marked.suffixes, marked.is_marked)
        return tuple(
            f"{text}{unnamed}{suffix}" if is_marked else "" for text, suffix, is_marked in parts
        )

    def _require_values(self) -> None:
        if self._neural:
            cause = "nn(...) has no value here; compile the program, and let a network supply it"
            raise CirclogError(cause, self._neural[0].location)
        for marked in self.marked.values():
            if any(map(math.isnan, marked.starts)):
                cause = "t(_) has no value yet; give it one, or use learn"
                raise CirclogError(cause, marked.origin.location)

    def _valued(self, grounder: Grounder) -> GroundProgram:
        self._require_values()
        starts: dict[Location | None, tuple[float, ...]]
        starts = {origin.location: tuple(evenly(m.starts)) for origin, m in self.marked.items()}
        grounder.ground.choices[:] = (
            choice._replace(probabilities=starts.get(choice.location, choice.probabilities))
            for choice in grounder.ground.choices
        )
        return grounder.ground

    def _with_marks(self, grounder: Grounder) -> CompiledModel:
        made = {choice.outcomes: key for key, choice in grounder.choices.items()}
        ground = simplify(grounder.ground)
        model = compile_ground(ground, grounder.patterns, self.operators, self._limits)
        tables, parameters = [], list[float]()
        for table, choice in zip(model.tables, ground.choices, strict=True):
            match made.get(choice.outcomes):
                case Disjunction(origin=origin), tuple() as instance if origin in self.marked:
                    marked = self.marked[origin]
                    values = substitute(marked.indices, dict(zip(marked.variables, instance)))
                    names = self.instances.setdefault((origin, values), self.names(marked, values))
                    tables.append(table._replace(marks=names))
                    parameters += evenly(marked.starts)
                case _:
                    tables.append(table)
                    parameters += choice.probabilities
        return model._replace(tables=tuple(tables), parameters=parameters)

    def _add(self, database: Database, term: Term, origin: Origin) -> None:
        pairs = labelled_heads(term)
        for label, head in pairs:
            if is_neural(label):
                self._neural.append(origin)
                add_clause(database, as_uniform(term, label, head, origin), origin)
                return
        if not any(is_mark(label) for label, _ in pairs):
            add_clause(database, term, origin)
            return
        add_stand_in(database, term, origin)
        (labels, heads), (_, body) = zip(*pairs), split_clause(term)
        starts = tuple(_start(label, origin) for label in labels)
        with_remainder([start for start in starts if not math.isnan(start)])
        indices = tuple(
            variables(*(arg for label in labels if is_mark(label) for arg in label.args[1:]))
        )
        known = tuple(variables(*heads, body))
        if stray := [index for index in indices if index not in known]:
            raise CirclogError(f"{stray[0].name} is not in the clause", origin.locate(stray[0]))
        marks = tuple(map(is_mark, labels))
        suffixes = tuple(self._suffixes(heads, marks, indices))
        self.marked[origin] = Marked(heads, marks, starts, indices, suffixes, known, origin)

    def _suffixes(self, heads: Terms, marks: tuple[bool, ...], indices: Terms) -> Iterator[str]:
        """A head repeats an earlier one if, for some values of their indices, they print alike."""
        for head, is_marked in zip(heads, marks):
            names: Bindings = {v: f"${v.name}" for v in variables(head) if v not in indices}
            pattern, count = resolve(head, names), 0
            closed, patterns = self._written.setdefault(indicator_of(head), ({}, {}))
            if is_marked:
                rivals = [*patterns.items(), *(() if is_ground(pattern) else closed.items())]
                counts = (n for other, n in rivals if unify(pattern, renamed((other,))[0], {}))
                count = 1 + max([closed.get(pattern, 0), *counts])
                (closed if is_ground(pattern) else patterns)[pattern] = count
            yield f"#{count}" if count > 1 else ""


def _start(label: Term, origin: Origin) -> float:
    value = label.args[0] if is_mark(label) else label
    if type(value) is Var and value is not label:
        return math.nan
    if not is_ground(value) or not 0 <= evaluate(value) <= 1:
        cause = f"in a clause with t(...), the probability {brief(value)} must be a number in 0..1"
        raise CirclogError(cause, origin.locate(label))
    return float(evaluate(value))


def evenly(starts: Sequence[float]) -> list[float]:
    """The heads' probabilities and the rest, with what is open shared equally."""
    room = max(0.0, 1 - math.fsum(start for start in starts if not math.isnan(start)))
    share = room / (1 + sum(map(math.isnan, starts)))
    return [*(share if math.isnan(start) else start for start in starts), share]
