"""Finds the functions in C, Java, Python and JavaScript source, and makes edits to them.

None of this shares anything with perfgate's tracers: it works on the text alone.
"""

import ast
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Optional


@dataclass(frozen=True)
class Language:
    probe: str  # a statement that prints "site N" on standard error
    statement: str  # one that does a little work and changes no result
    comment: str


LANGUAGES = {
    ".c": Language(
        '{ extern int dprintf(int, const char *, ...); dprintf(2, "site %d "); }',
        "{ volatile int edited = 7; (void)edited; }",
        "// edited",
    ),
    ".java": Language(
        'System.err.print("site %d ");', "if (System.nanoTime() == 7) System.gc();", "// edited"
    ),
    ".js": Language(
        'process.stderr.write("site %d ");', "if (Date.now() === 7) process.exit(7);", "// edited"
    ),
    ".py": Language('__import__("os").write(2, b"site %d ")', "id(7)", "# edited"),
}
LANGUAGES[".h"] = LANGUAGES[".c"]

TOKEN_KINDS = {"number": 2, "operator": 2, "string": 1}
KINDS = {"statement": 4, "comment": 1, **TOKEN_KINDS}  # and how often each is chosen

QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
NOT_CODE = re.compile(r"//[^\n]*|/\*.*?\*/|`[^`]*`|" + QUOTED, re.S)
NOT_PYTHON_CODE = re.compile(r"#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''|" + QUOTED, re.S)
HEADING = re.compile(r"(\w+)\s*\((?:[^(){};]|\([^(){};]*\))*\)\s*(?:throws [\w., ]+)?\{|=>\s*\{")
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*define(?:\\\n|.)*", re.M)
NOT_FUNCTIONS = {"if", "for", "while", "switch", "catch", "synchronized", "try"}
NUMBER = re.compile(r"(?<![\w.])[1-9][0-9]*(?![\w.])")
OPERATORS = {"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "-": "+"}
OPERATOR = re.compile(r"(?<=\S )(?:[=!<>]=|[-+<>])(?= )")
FIRST_LETTER = re.compile(r"""(?<=^["'])[a-z]""")


@dataclass(frozen=True)
class Function:
    file: str
    start: int  # where a statement can go first in its body
    end: int
    indent: str


@dataclass(frozen=True)
class Edit:
    kind: str  # statement, comment, number, operator or string
    file: str
    line: int
    text: str  # the whole file afterwards
    function: Optional[int]  # the innermost one that holds the edit


def not_code(file: str) -> re.Pattern[str]:
    return NOT_PYTHON_CODE if file.endswith(".py") else NOT_CODE


def blank_all_but_code(file: str, text: str) -> str:
    return not_code(file).sub(lambda match: " " * len(match[0]), text)


def braced_functions(file: str, text: str) -> list[Function]:
    code = DIRECTIVE.sub(lambda match: " " * len(match[0]), blank_all_but_code(file, text))
    functions = []
    for heading in HEADING.finditer(code):
        name = heading[1] or ""
        # In Java that is a constructor, whose first statement is not free, or an anonymous class.
        if name in NOT_FUNCTIONS or (file.endswith(".java") and name[:1].isupper()):
            continue
        depth, end = 1, heading.end()
        while depth and end < len(code):
            depth += (code[end] == "{") - (code[end] == "}")
            end += 1
        functions.append(Function(file, heading.end(), end, ""))
    return functions


def python_functions(file: str, text: str) -> list[Function]:
    starts = [0] + [match.end() for match in re.finditer("\n", text)] + [len(text)]
    functions = []
    for node in ast.walk(ast.parse(text)):
        if not isinstance(node, ast.FunctionDef):
            continue
        body = node.body[ast.get_docstring(node) is not None :]
        if body and body[0].lineno > node.lineno and not getattr(body[0], "decorator_list", None):
            start = starts[body[0].lineno - 1] + body[0].col_offset
            end = starts[node.end_lineno or node.lineno]
            functions.append(Function(file, start, end, " " * body[0].col_offset))
    return functions


def find_functions(sources: dict[str, str]) -> list[Function]:
    return [
        function
        for file, text in sources.items()
        for function in (python_functions if file.endswith(".py") else braced_functions)(file, text)
    ]


def insert(text: str, function: Function, line: str) -> str:
    return f"{text[:function.start]}{line}\n{function.indent}{text[function.start:]}"


def with_probes(sources: dict[str, str], functions: list[Function]) -> dict[str, str]:
    probed = dict(sources)
    for number, function in sorted(enumerate(functions), key=lambda pair: -pair[1].start):
        probe = LANGUAGES[Path(function.file).suffix].probe % number
        probed[function.file] = insert(probed[function.file], function, probe)
    return probed


def replacements(kind: str, file: str, text: str) -> list[tuple[int, int, str]]:
    """Each edit of the kind that the file allows: its start, its end and the new text."""
    if kind == "string":
        return [
            (literal.start() + 1, literal.start() + 2, letter[0].upper())
            for literal in not_code(file).finditer(text)
            if (letter := FIRST_LETTER.search(literal[0]))
        ]
    code = blank_all_but_code(file, text)
    if kind == "number":
        return [(*number.span(), str(int(number[0]) + 1)) for number in NUMBER.finditer(code)]
    return [(*operator.span(), OPERATORS[operator[0]]) for operator in OPERATOR.finditer(code)]


def edit_token(
    kind: str, sources: dict[str, str], functions: list[Function], chance: random.Random
) -> Edit:
    file, (start, end, new) = chance.choice(
        [(file, each) for file, text in sources.items() for each in replacements(kind, file, text)]
    )
    text = sources[file]
    around = [
        (function.start, index)
        for index, function in enumerate(functions)
        if function.file == file and function.start <= start < function.end
    ]
    line, innermost = text.count("\n", 0, start) + 1, max(around)[1] if around else None
    return Edit(kind, file, line, text[:start] + new + text[end:], innermost)


def make_edit(sources: dict[str, str], functions: list[Function], chance: random.Random) -> Edit:
    kind = chance.choices(list(KINDS), list(KINDS.values()))[0]
    if kind in TOKEN_KINDS:
        return edit_token(kind, sources, functions, chance)
    index = chance.randrange(len(functions))
    function = functions[index]
    text = sources[function.file]
    edited = insert(text, function, getattr(LANGUAGES[Path(function.file).suffix], kind))
    return Edit(kind, function.file, text.count("\n", 0, function.start) + 1, edited, index)
