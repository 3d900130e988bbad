"""Changes of white space that cannot matter. Where that is not known of a language, they count as work."""

import re
from posixpath import splitext

from .intent import asks_for, is_fixture

_FREE_FORM = (
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".dart", ".go", ".java", ".js", ".json", ".jsx", ".kt"),
    *(".lua", ".mjs", ".cjs", ".php", ".rs", ".sql", ".swift", ".tf", ".toml", ".ts", ".tsx"),
)
"""Indentation means nothing here, nor the space round punctuation."""
_INDENTED = (".py", ".pyi")
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_TABULAR = (".csv", ".tsv")
_WORD = re.compile(
    r'"{3}.*?"{3}|\'{3}.*?\'{3}|`[^`]*`|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\'|\n[ \t]*|\w+|\S', re.DOTALL
)
_FORMATTING = (
    r"re-?format|formatt(?:er|ing|ed)"
    r"|(?:auto-?)?format (?:\w+ ){0,2}(?:code|files?|sources?|repo|project|\S*\w[./]\w)"
    r"|white[ -]?space|(?:re-?|un|de)?indent|lint|(?:code|coding) style|spacing|spaces\b|tabs\b|trailing"
    r"|new-?lines?|(?:blank|empty) lines?|line[ -](?:endings?|breaks?)|crlf|eol\b|pep ?8|editorconfig"
    r"|prettier|(?:with|run|using|apply) `?black|ruff|flake8|eslint|clang-format|\w*fmt\b"
)
_MODES = r"chmod|executable|exec(?:ute)? bit|\+x|permission|(?:file )modes?\b|runnable|0?(?:755|644)\b"


def asks_for_formatting(objective: str) -> bool:
    return asks_for(objective, _FORMATTING)


def asks_for_modes(objective: str) -> bool:
    return asks_for(objective, _MODES)


def means_the_same(path: str, old: str, new: str) -> bool:
    return not is_fixture(path) and "\0" not in new and _meaning(path, old) == _meaning(path, new)


def _meaning(path: str, text: str) -> list[str]:
    suffix = splitext(path)[1].lower()
    # A carriage return breaks a script's first line.
    text = (text if text.startswith("#!") else text.replace("\r\n", "\n")).strip("\n").rstrip(" \t\n")
    if suffix in _PROSE:  # An empty row parts paragraphs, and two spaces break a row.
        return re.split(r"\n{2,}", re.sub(r"(?m)^[ \t]+$|(?<=\S)[ \t]$", "", text))
    if suffix in _TABULAR:
        return text.split("\n")
    text = re.sub(r"(?m)(?<![\\ \t])[ \t]+$", "", text)
    if suffix not in _FREE_FORM and suffix not in _INDENTED:
        return [row for row in text.split("\n") if row]
    words = _WORD.findall(f"\n{text}")
    if suffix in _FREE_FORM:
        words = ["\n" if word[0] == "\n" else word for word in words]
    return [
        word for word, after in zip(words, [*words[1:], "\n"], strict=True) if word[0] + after[0] != "\n\n"
    ]
