"""More families of programs, networks written as programs, and rewrites that keep the meaning."""

import itertools
import random
import re
import string
from collections import defaultdict

from circlog_ir.network.network import Network
from families import Lines, chance


def faults(size: int, rng: random.Random) -> Lines:
    """A fault tree of SIZE subsystems, each of which shares events with the next few."""
    yield from (f"{chance(rng, 0.001, 0.03)}::event({i})." for i in range(2 * size + 8))
    yield "0.001::blackout."
    for unit in range(size):
        a, b, c, d, e = (f"event({i})" for i in rng.sample(range(2 * unit, 2 * unit + 8), 5))
        yield f"vote({unit}) :- {a}, {b}. vote({unit}) :- {a}, {c}. vote({unit}) :- {b}, {c}."
        yield f"supply({unit}) :- blackout. supply({unit}) :- {d}."
        yield f"fails({unit}) :- vote({unit}). fails({unit}) :- supply({unit}), {e}."
    yield "top :- fails(_)."
    yield "evidence(top). query(blackout). query(fails(0))."


def addition(size: int, rng: random.Random) -> Lines:
    """Two uncertain numbers of SIZE digits, whose sum is observed."""
    for side, place in itertools.product("ab", range(size)):
        cuts = [0, *sorted(rng.sample(range(1, 1000), 9)), 1000]
        shares = [(high - low) / 1000 for low, high in itertools.pairwise(cuts)]
        yield "; ".join(f"{p}::digit({side},{place},{d})" for d, p in enumerate(shares)) + "."
    yield "carry(0,0)."
    yield "carry(I,C) :- I > 0, J is I-1, column(J,T), C is T // 10."
    yield "column(I,T) :- carry(I,C), digit(a,I,A), digit(b,I,B), T is A+B+C."
    yield "sum(I,D) :- column(I,T), D is T mod 10."
    yield from (f"evidence(sum({place},{rng.randrange(10)}))." for place in range(size))
    yield f"query(digit(a,{size // 2},_))."


def paths(size: int, rng: random.Random) -> Lines:
    """Reachability in a random directed graph of SIZE nodes and twice as many edges."""
    edges = {(rng.randrange(node), node) for node in range(1, size)}
    while len(edges) < 2 * size:
        source, target = rng.sample(range(size), 2)
        edges.add((source, target))
    yield from (f"{chance(rng)}::edge(v{a},v{b})." for a, b in sorted(edges))
    yield "path(X,Y) :- edge(X,Y)."
    yield "path(X,Y) :- edge(X,Z), path(Z,Y)."
    yield f"query(path(v0,v{size - 1}))."


def parity(size: int, rng: random.Random) -> Lines:
    """Mutual recursion: walks of odd and of even length on a strip of SIZE triangles."""
    for node, step in itertools.product(range(size), (1, 2)):
        yield f"{chance(rng, 0.9, 0.999)}::link({node},{node + step})."
    yield "next(X,Y) :- link(X,Y)."
    yield "next(X,Y) :- link(Y,X)."
    yield "even(0)."
    yield "even(Y) :- odd(X), next(X,Y)."
    yield "odd(Y) :- even(X), next(X,Y)."
    yield f"query(odd({size}))."


def diagnosis(size: int, rng: random.Random) -> Lines:
    """Noisy-or: SIZE diseases, and twice as many observed symptoms with four causes each."""
    yield from (f"{chance(rng, 0.01, 0.2)}::disease({i})." for i in range(size))
    for symptom in range(2 * size):
        near = range(max(0, symptom // 2 - 4), min(size, symptom // 2 + 4))
        yield from (f"{chance(rng)}::causes({i},{symptom})." for i in rng.sample(near, 4))
        yield f"0.05::leak({symptom})."
        yield f"evidence(symptom({symptom}), {rng.choice(['true', 'false'])})."
    yield "symptom(S) :- causes(D,S), disease(D)."
    yield "symptom(S) :- leak(S)."
    yield "query(disease(_))."


def epidemic(size: int, rng: random.Random) -> Lines:
    """Six people in a ring fall ill and recover over SIZE days, with one test a day."""
    yield from (f"meets({p},{(p + 1) % 6}). meets({(p + 1) % 6},{p})." for p in range(6))
    yield "0.1::ill(P,T) :- meets(P,Q), Q =:= (P+1) mod 6, T >= 0."
    yield "0.7::ill(P,T) :- T > 0, S is T-1, ill(P,S)."
    yield "0.2::ill(P,T) :- T > 0, S is T-1, meets(P,Q), ill(Q,S), \\+ ill(P,S)."
    yield "0.9::positive(P,T) :- ill(P,T)."
    for day in range(size):
        yield f"evidence(positive({rng.randrange(6)},{day}), {rng.choice(['true', 'false'])})."
    yield f"query(ill(0,{size // 2}))."


def complete(size: int, rng: random.Random) -> Lines:
    """Reachability in the complete directed graph on SIZE nodes."""
    yield from (f"{chance(rng)}::edge({a},{b})." for a, b in itertools.permutations(range(size), 2))
    yield "path(X,Y) :- edge(X,Y)."
    yield "path(X,Y) :- edge(X,Z), path(Z,Y)."
    yield f"query(path(0,{size - 1}))."


def ring(size: int, rng: random.Random) -> Lines:
    """All paths in a directed ring of SIZE nodes."""
    yield from (f"{chance(rng, 0.9, 0.99)}::edge({n},{(n + 1) % size})." for n in range(size))
    yield "path(X,Y) :- edge(X,Y)."
    yield "path(X,Y) :- edge(X,Z), path(Z,Y)."
    yield "query(path(_,_))."


def closure(size: int, rng: random.Random) -> Lines:
    """A chain of SIZE edges, with a rule that calls itself twice."""
    yield from (f"{chance(rng, 0.9, 0.99)}::edge({n},{n + 1})." for n in range(size))
    yield "path(X,Y) :- edge(X,Y)."
    yield "path(X,Y) :- path(X,Z), path(Z,Y)."
    yield f"query(path(0,{size}))."


def neighbours(size: int, rng: random.Random) -> Lines:
    """For each of SIZE nodes with four random edges, whether a walk of two steps starts there."""
    for node in range(size):
        yield from (f"{chance(rng)}::edge({node},{other})." for other in rng.sample(range(size), 4))
    yield "walks(X) :- edge(X,Y), edge(Y,_)."
    yield "query(walks(_))."


def triangles(size: int, rng: random.Random) -> Lines:
    """Whether a random graph on SIZE nodes has a triangle."""
    yield from (f"{chance(rng)}::edge({a},{b})." for a, b in itertools.combinations(range(size), 2))
    yield "triangle :- edge(X,Y), edge(Y,Z), edge(X,Z)."
    yield "query(triangle)."


MORE_FAMILIES = {f.__name__: f for f in (faults, addition, paths, parity, diagnosis, epidemic)}
MORE_FAMILIES |= {f.__name__: f for f in (complete, ring, closure, neighbours, triangles)}


def network_program(network: Network) -> Lines:
    """An annotated disjunction for each row of each table, and a query for each variable."""
    for variable, (scope, values, *_) in enumerate(network.factors):
        for row in itertools.product(*map(range, values.shape[:-1])):
            shares = enumerate(values[row].tolist())
            heads = "; ".join(f"{p!r}::x{variable}({state})" for state, p in shares if p)
            body = ", ".join(f"x{parent}({state})" for parent, state in zip(scope, row))
            yield f"{heads} :- {body}." if body else f"{heads}."
        yield f"query(x{variable}(_))."


_PREDICATE = re.compile(r"\b(?!query|evidence)[a-z]\w*(?=\()")
_REWRITES = {
    "edge(X,Z), path(Z,Y)": "path(X,Z), edge(Z,Y)",
    "up(X,Y), reach(X)": "reach(X), up(X,Y)",
    "influences(Y,X), smokes(Y)": "smokes(Y), influences(Y,X)",
    "passes(S,P,From), gene(From,Q,G)": "gene(From,Q,G), passes(S,P,From)",
    "alive(N), J is K-1, M is N-1, at_least(J,M)": "J is K-1, M is N-1, at_least(J,M), alive(N)",
    "open(S), stocks(S,I), recalled(I)": "stocks(S,I), recalled(I), open(S)",
}


def disguised(lines: Lines, rng: random.Random) -> list[str]:
    """Bodies reordered, recursion on the other side, predicates renamed and clauses shuffled."""
    pattern = re.compile("|".join(map(re.escape, _REWRITES)))
    names = defaultdict(lambda: "".join(rng.choices(string.ascii_lowercase, k=8)))
    rewritten = [pattern.sub(lambda found: _REWRITES[found[0]], line) for line in lines]
    renamed = [_PREDICATE.sub(lambda found: names[found[0]], line) for line in rewritten]
    rng.shuffle(renamed)
    return renamed
