"""Clique formulas such as ``a:b:c + c:d``."""

import re

from gaussgraph.arrays import Name
from gaussgraph.errors import InputError

_NAME_AND_SIGN = re.compile(r"\s*(?:`([^`]+)`\s*|([^`:*+~()^|]+))([:*+]|\Z)")


def parse_formula(formula: str) -> list[list[Name]]:
    """The cliques of a formula. If every name is an unquoted whole number, they are column numbers.

    >>> parse_formula("~ a:b*c + `x:y`")
    [['a', 'b', 'c'], ['x:y']]
    """
    if not isinstance(formula, str):
        raise InputError(f"A formula is text such as 'a:b:c + c:d', not {formula!r}.")
    text = formula.strip().removeprefix("~")
    cliques: list[list[str]] = [[]]
    at, sign = 0, "+"
    while sign:
        match = _NAME_AND_SIGN.match(text, at)
        name = match and (match[1] or match[2].strip())
        if not match or not name:
            place = f"from {text[at : at + 30].strip()!r}" if text[at:].strip() else "at its end"
            raise InputError(
                f"The formula cannot be read {place}. Write cliques as in 'a:b:c + c:d', and put a name in backquotes "
                "if it holds any of : * + ~ ( ) ^ |."
            )
        cliques[-1].append(name)
        at, sign = match.end(), match[3]
        if sign == "+":
            cliques.append([])
    numbered = "`" not in text and all(is_column_number(name) for clique in cliques for name in clique)
    return [[int(name) if numbered else name for name in clique] for clique in cliques]


def is_column_number(text: str) -> bool:
    """Whether the text is how one of the unnamed columns 0, 1, … is written."""
    return text.isascii() and text.isdigit() and len(text) < 19 and (text == "0" or text[0] != "0")
