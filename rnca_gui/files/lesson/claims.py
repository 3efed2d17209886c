"""Statements about a run, such as `nca.test > rnca.test + 5%`. They are never run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from rnca_gui.errors import UserError

LONGEST = 300
Lookup = Callable[[str], float]
_Term = Callable[[Lookup], float]

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda top, bottom: top / bottom if bottom else math.nan,
}
_COMPARISONS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: math.isclose,
}
_ALLOWED = "Use names, numbers such as 0.5 or 5%, + - * /, abs(), < <= > >= ==, and, or."


@dataclass(frozen=True)
class Claim:
    words: str
    # The values that it depends on.
    names: tuple[str, ...]
    # 1 for true, 0 for false, NaN for unknown.
    _truth: _Term

    def holds(self, lookup: Lookup) -> bool | None:
        """None when the run lacks a value that is needed."""
        truth = self._truth(lookup)
        return None if math.isnan(truth) else bool(truth)


def parse_claim(words: str, test: str) -> Claim:
    if len(test) > LONGEST:
        raise UserError(f"The test of “{words}” is longer than {LONGEST} characters.")
    names: list[str] = []
    shares = re.sub(r"(\d+(?:\.\d+)?) ?%", r"(\1/100)", " ".join(test.split()))
    try:
        truth = _condition(ast.parse(shares, mode="eval").body, names)
    except (SyntaxError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{error} " if isinstance(error, UserError) else ""
        raise UserError(f"“{test}” is not a test. {cause}{_ALLOWED}") from None
    return Claim(words, tuple(dict.fromkeys(names)), truth)


def _condition(node: ast.expr, names: list[str]) -> _Term:
    if isinstance(node, ast.BoolOp):
        parts = [_condition(part, names) for part in node.values]
        return _known(parts, all if isinstance(node.op, ast.And) else any)
    if not isinstance(node, ast.Compare) or not all(type(op) in _COMPARISONS for op in node.ops):
        raise UserError("It must compare two things.")
    tests = [_COMPARISONS[type(op)] for op in node.ops]
    sides = [_number(side, names) for side in (node.left, *node.comparators)]
    return _known(sides, lambda v: all(test(v[i], v[i + 1]) for i, test in enumerate(tests)))


def _known(terms: list[_Term], decide: Callable[[list[float]], bool]) -> _Term:
    def truth(lookup: Lookup) -> float:
        values = [term(lookup) for term in terms]
        return math.nan if any(map(math.isnan, values)) else float(decide(values))

    return truth


def _number(node: ast.expr, names: list[str]) -> _Term:
    match node:
        case ast.Constant(value=int() | float() as written):
            constant = float(written)
            return lambda _: constant
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            first, second = _number(left, names), _number(right, names)
            return lambda lookup: _ARITHMETIC[type(op)](first(lookup), second(lookup))
        case ast.UnaryOp(ast.USub(), operand):
            negated = _number(operand, names)
            return lambda lookup: -negated(lookup)
        case ast.Call(ast.Name("abs"), [argument], []):
            signed = _number(argument, names)
            return lambda lookup: abs(signed(lookup))
    name = ast.unparse(node)
    if not re.fullmatch(r"[a-z_][\w.]*", name):
        raise UserError(f"It cannot hold {name}.")
    names.append(name)
    return lambda lookup: lookup(name)
