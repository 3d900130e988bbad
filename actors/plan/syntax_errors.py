"""What the readers of TOML, JSON and YAML say of a file that they cannot read."""

import re

from .limits import DEPTH_MAX
from .problems import PlanError, Problems, Where, quoted

SIGNS = {
    "toml": re.compile(r"^\[\[tasks\]\]", re.MULTILINE),
    "yaml": re.compile(r"^tasks:", re.MULTILINE),
    "json": re.compile(r'"tasks"\s*:'),
}


def too_deep(problems: Problems, line: int | None) -> PlanError:
    return problems.fatal(
        (),
        f"values are nested deeper than the limit of {DEPTH_MAX}",
        "A plan needs five levels at most.",
        line,
    )


def syntax_error(problems: Problems, form: str, reason: str, text: str, line: int, fix: str) -> PlanError:
    """`fix` stands unless the line shows a better one."""
    source = "".join(text.split("\n", line)[line - 1 : line])
    if re.search(r"[=:\[,]\s*[“”„‘’]|^\s*[“”]", source):
        fix = 'Replace the curly quotes with straight ones (").'
    elif re.search(r"[\u00a0\u200b\u3000\ufeff]", source):
        fix = "The line holds a non-breaking or invisible space. Type it again with plain spaces."
    elif re.match(r"<{7} |={7}$|>{7} ", source):
        fix = "Resolve the merge conflict in this file."
    elif source.startswith("```"):
        fix = "Remove the Markdown fence around the plan."
    elif (likely := likely_format(text)) != form.lower() and SIGNS[likely].search(text):
        fix = f"This looks like {likely.upper()}. If it is, let the file's name end in .{likely}."
    key = re.match(r"""[\s-]*["']?([\w.-]{1,80})["']?\s*[=:]""", source)
    shown = f" in {quoted(source.strip())}" if source.strip() else ""
    return problems.fatal((key[1],) if key else (), f"not valid {form}: {reason[:200]}{shown}", fix, line)


def duplicate_key(problems: Problems, where: Where, first_line: int, line: int) -> None:
    problems.add(where, f"this key is already set on line {first_line}", "Keep one of the two.", line)


def likely_format(text: str) -> str:
    first = next((line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"), "")
    if first.startswith(("{", "//", "/*")):
        return "json"
    return "toml" if re.match(r"""\[|[\w."'$-]+\s*=""", first) else "yaml"
