"""Decides a permission request by the plan's rules.

The two lists are read with opposite bias. To allow, the request must be whole and plain (`syntax`), and each
of its commands must match a rule word for word, or be `everyday` work. To deny, it is enough that any command
found anywhere in it matches: behind a wrapper, inside a substitution, or in the part of a cut request that
shows (`wrapped`).

Only the disk knows where a link leads and what a glob matches. So an approval names the paths that it rests
on, and holds once the request has been judged again with their `Scope.real_paths`.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...plan.model import Permissions
from ...protocol.repository import ANYWHERE, PathQuery
from ..secrets import MASK
from . import rules
from .lines import EVERYDAY, OWN_FILES, Grounds, UnclearError, UncoveredError, line_grounds, placed
from .places import AGENT_SETTINGS, Scope, Use, is_outside
from .wrapped import all_commands

__all__ = ["Ruling", "Scope", "judge"]

_REQUEST_CHARS_MAX = 20_000
_PATHS_MAX = 200
_NO_SCOPE = Scope()
_QUOTE = '"'


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Literal["allow", "deny", "ask"]
    why: str
    paths: tuple[PathQuery, ...] = ()
    """Those that are yet to be looked up."""


def judge(request: str | None, whole: bool, permissions: Permissions, scope: Scope = _NO_SCOPE) -> Ruling:
    """`request` is a shell command, "mcp SERVER TOOL", or a line "edit PATH" or "read PATH" for each file.

    A tool that is known only by its title is in double quotes. `whole` says that it is uncut and exact.
    """
    if request is None or not request.strip():
        return Ruling("ask", "segue cannot read what is asked for")
    kind, text = rules.split(request[:_REQUEST_CHARS_MAX])
    files = _files(kind, text, scope)
    for subject in [file.path for file in files] or [_tool_name(text) if kind == "mcp" else text]:
        if denial := _denial(kind, subject, permissions):
            return denial
    if not whole or MASK in request or len(request) > _REQUEST_CHARS_MAX:
        return Ruling("ask", "the request may be cut off or altered, so no rule can allow it")
    if not request.replace("\n", "").replace("\t", "").isprintable():
        return Ruling("ask", "the request holds invisible characters")
    try:
        if kind == "command":
            grounds = line_grounds(text, permissions, scope)
        elif kind == "mcp":
            grounds = Grounds([_tool_reason(text, permissions)])
        else:
            grounds = Grounds([_file_reason(file, permissions, scope) for file in files], files)
        return _on_the_disk(grounds, kind, permissions, scope)
    except UnclearError as error:
        return Ruling("ask", str(error))
    except UncoveredError as error:
        return Ruling(permissions.otherwise, str(error))


def _files(kind: rules.Kind, text: str, scope: Scope) -> list[Use]:
    paths = text.split(f"\n{kind} ") if kind in ("edit", "read") else []
    access = "write" if kind == "edit" else "read"
    return [placed(Use(path.strip(), access), scope.start, scope) for path in paths]


def _denial(kind: rules.Kind, text: str, permissions: Permissions) -> Ruling | None:
    if not permissions.deny:
        return None
    if kind == "command":
        programs = {rules.pattern_of(rule)[1].partition(" ")[0].rstrip("*") for rule in permissions.deny}
        subjects = set(all_commands(text, programs))
    else:
        subjects = {(text if kind == "mcp" else posixpath.normpath(text), True)}
    for rule in permissions.deny:
        # `rm` alone may be any program's subcommand, but `git push` among arguments is a command.
        is_distinct = " " in rules.pattern_of(rule)[1].rstrip(" *")
        if any(rules.matches(rule, kind, subject) for subject, is_run in subjects if is_run or is_distinct):
            return Ruling("deny", f"the deny rule `{rule}` matches")
    return None


def _tool_name(tool: str) -> str:
    """A title is most often the name, set as words."""
    server, _, name = tool.partition(" ")
    return f"{server} {'_'.join(name.strip(_QUOTE).lower().split())}" if name.startswith(_QUOTE) else tool


def _tool_reason(tool: str, permissions: Permissions) -> str:
    name = _tool_name(tool)
    if not re.fullmatch(r"[\w.:-]+ [\w.:-]+", name):
        raise UnclearError(f"`{tool}` is not a server and a tool")
    if name != tool and any(kind == "mcp" for kind, _ in map(rules.pattern_of, permissions.deny)):
        raise UnclearError("only the tool's title shows, and a deny rule may mean it by another name")
    for rule in permissions.allow:
        if rules.pattern_of(rule)[0] == "mcp" and rules.matches(rule, "mcp", name):
            return f"`{rule}`"
    raise UncoveredError(f"no allow rule matches `mcp {name}`")


def _file_reason(file: Use, permissions: Permissions, scope: Scope) -> str:
    path, kind = file.path, _kind_of(file)
    if ".." in path.split("/") or re.search(r"[\n;|&`]", path):
        raise UnclearError(f"`{path}` is not a plain path inside the workspace")
    if scope.is_own(file):
        return OWN_FILES
    # What is outside, and what would run as a command, is covered only by a rule that names it.
    settings = [name for name in path.casefold().split("/") if name in AGENT_SETTINGS and kind == "edit"]
    for rule in permissions.allow:
        rule_kind, pattern = rules.pattern_of(rule)
        names_it = set(settings) <= set(pattern.casefold().replace("*", "/").split("/"))
        names_it &= not path.startswith(("/", "~")) or pattern.startswith(path[0])
        if (rule_kind == kind or rule == "*") and names_it and rules.matches(rule, kind, path):
            return f"`{rule}`"
    objection = scope.objection(file)
    if permissions.everyday and objection is None:
        return EVERYDAY
    raise UncoveredError(
        f"no allow rule matches `{kind} {path}`" + (f", and {objection}" if objection else "")
    )


def _kind_of(use: Use) -> rules.Kind:
    return "edit" if use.access == "write" else "read"


def _on_the_disk(grounds: Grounds, kind: rules.Kind, permissions: Permissions, scope: Scope) -> Ruling:
    uses = [use for use in dict.fromkeys(grounds.uses) if use.path != "." or use.follows_links]
    real_uses = [real for use in uses for real in _real_uses(use, scope)]
    for use in (*uses, *(real for _, real in real_uses)):
        if use.access in ("read", "write") and (denial := _denial(_kind_of(use), use.path, permissions)):
            return denial
    for use, real in real_uses:
        if real.path == ANYWHERE:
            raise UnclearError(f"segue cannot tell where `{use.path}` leads")
        leads = f"`{use.path}` leads to `{real.path}`"
        if kind != "command":
            try:
                _file_reason(real, permissions, scope)
            except UncoveredError:
                raise UncoveredError(f"{leads}, which no rule covers") from None
        elif scope.objection(real) or (not permissions.everyday and scope.is_own(use) > scope.is_own(real)):
            raise UncoveredError(f"{leads}, which no rule covers")
        elif use.is_glob and any(name.startswith("-") for name in real.path.split("/")):
            raise UnclearError(f"{leads}, which would pass for an option")
    queries = tuple(dict.fromkeys(query for use in uses for query in _queries(use)))
    if len(queries) > _PATHS_MAX:
        raise UnclearError("the command names too many paths")
    why = (
        "allowed by " + ", ".join(dict.fromkeys(grounds.reasons))
        if grounds.reasons
        else "it only changes folder"
    )
    return Ruling("allow", why, queries if scope.real_paths is None else ())


def _queries(use: Use) -> Iterator[PathQuery]:
    """`new/../link` leads nowhere until `new` is made, so it is also looked up as `link`."""
    if not is_outside(use.path):
        for path in (use.path, posixpath.normpath(use.path)):
            yield PathQuery(path, use.is_glob, use.follows_links)


def _real_uses(use: Use, scope: Scope) -> Iterator[tuple[Use, Use]]:
    for query in dict.fromkeys(_queries(use)):
        for path in (scope.real_paths or {}).get(query.path, ()):
            yield use, Use(path, use.access)
