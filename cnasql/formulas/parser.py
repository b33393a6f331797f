"""The one parser for formulas, literal lists and orderings. It leaves the meaning of names to a notation."""

import re
from collections.abc import Callable
from typing import NamedTuple

from cnasql import limits
from cnasql.errors import CnaError
from cnasql.formulas.values import Asf, Condition, Csf, Literal
from cnasql.spelling import option

NAME = r"[^\W\d][\w.]*"
NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_QUOTED = r'"(?:[^"]|"")*+"'
_FACTOR = rf"(?:{NAME}|{_QUOTED})"
_CUT = rf"(?:-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?![\w.])|{_FACTOR})"
_COMPARE = r"(?:<=|>=|<(?!->)|>|≤|≥)"
_LEVEL = rf"(?P<name>{_FACTOR})(?:\s*(?P<relation>!?=|≠)\s*(?P<level>-?\w[\w.]*|{_QUOTED}))?"
_REST = r"(?P<sign><->|->|[+*!~(),<]|[01](?![\w.]))|(?P<bad>.)"
_COMPARISON = rf"(?P<a>{_CUT})\s*+(?P<ab>{_COMPARE})\s*+(?P<b>{_CUT})(?:\s*+(?P<bc>{_COMPARE})\s*+(?P<c>{_CUT}))?"
_TOKEN = re.compile(rf"\s*+(?:{_COMPARISON}|{_LEVEL}|{_REST})", re.DOTALL)
_ORDERING_TOKEN = re.compile(rf"\s*+(?:{_LEVEL}|{_REST})", re.DOTALL)

_SPELLINGS = {"~": "!", "≤": "<=", "≥": ">=", "≠": "!="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Word(NamedTuple):
    """A factor as it was typed, with its level or cut point if it has one."""

    name: str
    quoted: bool = False
    level: str | None = None
    after_not: bool = False
    sign: str = "="


class Token(NamedTuple):
    sign: str
    position: int
    word: Word | None = None


class Formula(NamedTuple):
    """One or more conditions, each with its outcome, and the arrow between them."""

    model: Csf
    arrow: str = "<->"


Meaning = Callable[[Word, bool], Condition]
"""The condition that a word stands for, or its negation."""


def _unquote(text: str) -> str:
    return text[1:-1].replace('""', '"') if text.startswith('"') else text


class Parser:
    """Recursive descent over one text. Parentheses and `!` are multiplied out on the way."""

    def __init__(self, text: object, ordering: bool = False) -> None:
        """In an `ordering`, `<` stands between factors and compares nothing."""
        if not isinstance(text, str):
            raise CnaError(f"Expected a formula as text, such as 'A*b + C <-> Y'; got {text!r}.")
        if len(text) > limits.FORMULA_LENGTH:
            raise CnaError(f"A formula may have {limits.FORMULA_LENGTH:,} characters; this has {len(text):,}.")
        if re.match(r"\s*[\w+]+://", text):
            raise CnaError("Expected a formula, but got a URL. Check the order of the arguments.")
        self.text = text
        self.tokens: list[Token] = []
        self.at = 0
        for match in (_ORDERING_TOKEN if ordering else _TOKEN).finditer(text.rstrip()):
            self.tokens += self._comparison(match) if not ordering and match["a"] else [self._token(match)]
        self.tokens.append(Token("end", len(text)))

    def _token(self, match: re.Match[str]) -> Token:
        if bad := match["bad"]:
            problem = f'unexpected {bad!r}; use * + ! ( ) -> <->, and quote other names: "my factor"'
            if bad == '"':
                problem = "the quote is not closed"
            elif bad in "=>":
                problem = f"{bad} needs a factor before it and a level after it"
            raise self.error(problem, match.start("bad"))
        if sign := match["sign"]:
            return Token(_SPELLINGS.get(sign, sign), match.start("sign"))
        return self._word(match["name"], match["relation"] or "=", match["level"], match.start("name"))

    def _word(self, name: str, sign: str, level: str | None, position: int) -> Token:
        after_not = bool(self.tokens) and self.tokens[-1].sign == "!"
        word = Word(_unquote(name), name[0] == '"', level and _unquote(level), after_not, _SPELLINGS.get(sign, sign))
        return Token("word", position, word)

    def _comparison(self, match: re.Match[str]) -> list[Token]:
        """`age > 30` and `30 < age` are one word, and `30 < age <= 50` is `(age > 30 * age <= 50)`."""
        position, sign = match.start("a"), _SPELLINGS.get(match["ab"], match["ab"])
        if not match["c"] and re.fullmatch(_FACTOR, match["a"]):
            return [self._word(match["a"], sign, match["b"], position)]
        if not re.fullmatch(_FACTOR, match["b"]):
            raise self.error('a comparison needs a factor; quote a name that is a number: "2019" > 5', position)
        first = self._word(match["b"], _MIRRORED[sign], match["a"], position)
        if not match["c"]:
            return [first]
        second = self._word(match["b"], match["bc"], match["c"], position)
        return [Token("(", position), first, Token("*", position), second, Token(")", position)]

    @property
    def words(self) -> list[Word]:
        return [token.word for token in self.tokens if token.word]

    @property
    def outcomes(self) -> list[Word]:
        """The first word after each arrow."""
        arrows = [i for i, token in enumerate(self.tokens) if token.sign.endswith("->")]
        following = (next((token.word for token in self.tokens[i:] if token.word), None) for i in arrows)
        return [word for word in following if word]

    @property
    def has_arrow(self) -> bool:
        return any(token.sign.endswith("->") for token in self.tokens)

    def error(self, problem: str, position: int | None = None) -> CnaError:
        position = self.tokens[self.at].position if position is None else position
        start = max(0, position - 60)
        excerpt = re.sub(r"[^\S ]|[\x00-\x1f\ud800-\udfff]", " ", self.text[start : position + 30])
        return CnaError(
            f"Cannot read this at character {position + 1}: {problem}.\n  {excerpt}\n  {' ' * (position - start)}^"
        )

    def accept(self, sign: str) -> bool:
        found = self.tokens[self.at].sign == sign
        if found and sign != "end":
            self.at += 1
        return found

    def expect(self, sign: str, wanted: str) -> None:
        if not self.accept(sign):
            hint = '; a name with spaces needs quotes: "my factor"' if self.tokens[self.at].word else ""
            raise self.error(f"expected {wanted}{hint}")

    def word(self) -> Word:
        word = self.tokens[self.at].word
        if word is None:
            raise self.error("expected a factor")
        self.at += 1
        return word

    def literal(self, meaning: Meaning) -> Literal:
        negate = self._nots()
        position = self.tokens[self.at].position
        condition = meaning(self.word(), negate)
        if len(condition) != 1:
            raise self.error("name one level here, without !", position)
        return condition[0][0]

    def literals(self, meaning: Meaning) -> list[Literal]:
        """One or more literals, separated by commas."""
        found = [self.literal(meaning)]
        while self.accept(","):
            found.append(self.literal(meaning))
        return found

    def condition(self, meaning: Meaning) -> Condition:
        """The whole text as a condition without an arrow."""
        condition = self._sum(meaning, False, 0)
        self.expect("end", "* or + (a condition has no arrow)")
        return condition

    def formula(self, meaning: Meaning) -> Formula:
        """The whole text as `X -> Y`, `X <-> Y` or `(X <-> Y)*(…)`."""
        if not self._arrow_is_nested():
            formula = self._atom(meaning)
            self.expect("end", "the end after the outcome, which is one literal; write chains as (A <-> B)*(B <-> C)")
            return formula
        parts: list[Formula] = []
        while not parts or self.accept("*"):
            self.expect("(", "( to open the next formula")
            parts.append(self._atom(meaning))
            self.expect(")", ") after the outcome")
        self.expect("end", "* between the formulas of a chain")
        if len(parts) > 1 and any(part.arrow == "->" for part in parts):
            raise self.error("the parts of a chain use <->", 0)
        return Formula(tuple(part.model[0] for part in parts), parts[0].arrow)

    def _arrow_is_nested(self) -> bool:
        depth = 0
        for token in self.tokens:
            depth += (token.sign == "(") - (token.sign == ")")
            if token.sign.endswith("->"):
                return depth > 0 and self.tokens[0].sign == "("
        return False

    def _atom(self, meaning: Meaning) -> Formula:
        condition = self._sum(meaning, False, 0)
        arrow = "->" if self.accept("->") else "<->"
        if arrow == "<->":
            self.expect("<->", "*, +, or an arrow and an outcome, as in A*B <-> Y")
        return Formula((Asf(condition, self.literal(meaning)),), arrow)

    def _nots(self) -> bool:
        negate = False
        while self.accept("!"):
            negate = not negate
        return negate

    def _sum(self, meaning: Meaning, negate: bool, depth: int) -> Condition:
        products: list[Condition] = []
        while not products or self.accept("+"):
            operands = [self._operand(meaning, negate, depth)]
            while self.accept("*"):
                operands.append(self._operand(meaning, negate, depth))
            products.append(either(operands) if negate else both(operands))
        return both(products) if negate else either(products)

    def _operand(self, meaning: Meaning, negate: bool, depth: int) -> Condition:
        negate ^= self._nots()
        if self.accept("("):
            if depth >= limits.FORMULA_NESTING:
                raise self.error(f"parentheses may nest {limits.FORMULA_NESTING} deep")
            inner = self._sum(meaning, negate, depth + 1)
            self.expect(")", ")")
            return inner
        for constant in (False, True):
            if self.accept(str(int(constant))):
                return ((),) if constant != negate else ()
        return meaning(self.word(), negate)


def _check_size(conjunctions: int) -> None:
    if conjunctions > limits.FORMULA_CONJUNCTIONS:
        raise CnaError(
            f"Multiplied out, this formula has more than {limits.FORMULA_CONJUNCTIONS:,} conjunctions. "
            f"Name its parts as derived factors with {option('calibrate')}."
        )


def either(conditions: list[Condition]) -> Condition:
    _check_size(sum(map(len, conditions)))
    return tuple(conjunction for condition in conditions for conjunction in condition)


def both(conditions: list[Condition]) -> Condition:
    """The conjunction of conditions. `A*a` stays, because on fuzzy data it is not 0."""
    product = conditions[0]
    for condition in conditions[1:]:
        _check_size(len(product) * len(condition))
        product = tuple(left + right for left in product for right in condition)
        if sum(map(len, product)) > limits.FORMULA_LENGTH:
            raise CnaError(
                f"Multiplied out, this formula has more than {limits.FORMULA_LENGTH:,} literals. Shorten it."
            )
    return product
