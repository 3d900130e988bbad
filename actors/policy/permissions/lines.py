"""Finds, for each command of a line, why it may run: a rule, segue's own files, or everyday work.

A relative path is judged from every folder in which the shell may stand by then, since a `cd` can fail.
"""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...plan.model import Permissions
from . import rules
from .everyday import Uses, everyday_uses
from .options import NotEverydayError, parse, require, written
from .places import Scope, Use
from .syntax import Command, plain_commands

OWN_FILES = "segue's own files"
EVERYDAY = "`everyday`"
_FOLDERS_MAX = 8
_SHELLS = ("sh", "bash", "zsh", "/bin/sh", "/bin/bash", "/bin/zsh", "/usr/bin/bash")


class UnclearError(Exception):
    """No rule can see what the line would do, so it is a person's to decide."""


class UncoveredError(Exception):
    """The line is clear, and nothing allows it."""


@dataclass(slots=True)
class Grounds:
    """Why a request may go ahead, if its paths are what they seem."""

    reasons: list[str] = field(default_factory=list[str])
    uses: list[Use] = field(default_factory=list[Use])
    """From the workspace."""


def line_grounds(line: str, permissions: Permissions, scope: Scope) -> Grounds:
    if permissions.everyday and scope.start == "." and line.strip() in map(str.strip, scope.commands):
        return Grounds([EVERYDAY])
    walk = _Walk(permissions, scope)
    walk.line(line, frozenset({scope.start}))
    return walk.grounds


class _Walk:
    def __init__(self, permissions: Permissions, scope: Scope) -> None:
        self.grounds = Grounds()
        self._permissions = permissions
        self._scope = scope
        self._moved_to: list[str] = []

    def line(self, line: str, folders: frozenset[str]) -> None:
        commands = plain_commands(line)
        if not commands:
            raise UnclearError("the command has a substitution, a variable or other shell syntax")
        ever = folders
        for at, command in enumerate(commands):
            if command.joined_by not in ("&&", "|"):
                folders = ever
            self._redirections(command, folders)
            is_piped = "|" in (command.joined_by, *(later.joined_by for later in commands[at + 1 : at + 2]))
            if command.texts[0] == "cd" and not is_piped and (entered := self._entered(command, folders)):
                # After `a || cd b`, what follows `&&` may run where it was.
                folders = entered | folders if command.joined_by == "||" else entered
                ever |= folders
            else:
                self._command(command, folders)
                if command.texts[0] in ("cd", "pushd", "popd"):
                    ever = folders = frozenset({"/"})  # A rule has let it go anywhere.

    def _redirections(self, command: Command, folders: frozenset[str]) -> None:
        outputs = self._from(folders, written(command.outputs))
        if not all(map(self._scope.is_own, outputs)):
            raise UnclearError("the command is redirected into a file")
        if command.has_document and not (command.is_commit or command.texts[0] in ("cat", "tee")):
            raise UnclearError("the command is given a here-document")
        self.grounds.uses += outputs

    def _entered(self, command: Command, folders: frozenset[str]) -> frozenset[str] | None:
        target = command.words[-1]
        if len(command.words) != 2 or target.is_glob or target.text[:1] in ("", "-", "+"):
            return None
        uses = self._from(folders, [Use(target.text, "enter")])
        if len(uses) > _FOLDERS_MAX or any(map(self._objection, uses)):
            return None
        self.grounds.uses += uses
        return frozenset(use.path for use in uses)

    def _command(self, command: Command, folders: frozenset[str]) -> None:
        subject, texts = rules.spelled(command.texts), command.texts
        for rule in self._permissions.allow:
            if rules.matches(rule, "command", subject):
                self.grounds.reasons.append(f"`{rule}`")
                return
        is_shell = len(texts) == 3 and texts[0] in _SHELLS and texts[1] in ("-c", "-lc")
        if is_shell and self._permissions.everyday and not command.words[2].is_glob:
            self.line(texts[2], folders)
            return
        try:
            self._unruled(command, folders)
        except NotEverydayError as error:
            why = f", and {error}" if str(error) and self._permissions.everyday else ""
            raise UncoveredError(f"no allow rule matches `{' '.join(texts)}`{why}") from None

    def _unruled(self, command: Command, folders: frozenset[str]) -> None:
        if command.texts[0] == "tee":
            found = Uses(written(parse(command.words[1:], "-a").operands), is_tool=True)
        else:
            found = everyday_uses(command.words, folders, self._scope)
        uses: list[Use] = []
        for folder in found.through:
            require(not folder.is_glob)
            uses += (entered := self._from(folders, [Use(folder.text, "enter")]))
            folders = frozenset(use.path for use in entered)
        uses += self._from(folders, found.paths)
        # A filter with no file of its own only shapes what the command before it gave.
        is_for_own = uses or command.outputs or (command.joined_by == "|" and self._reads_own)
        is_own = found.is_tool and bool(is_for_own) and all(map(self._scope.is_own, uses))
        if not is_own:
            require(self._permissions.everyday and command.texts[0] != "tee")
            for use in (*(Use(folder, "enter") for folder in sorted(folders)), *uses):
                require(not (objection := self._objection(use)), objection or "")
        if "mv" in command.texts[:4]:
            self._moved_to += (use.path for use in uses)
        self.grounds.uses += uses
        self.grounds.reasons.append(OWN_FILES if is_own else EVERYDAY)

    @property
    def _reads_own(self) -> bool:
        return self.grounds.reasons[-1:] == [OWN_FILES]

    def _objection(self, use: Use) -> str | None:
        if any(use.path.startswith(f"{folder}/") for folder in self._moved_to):
            return f"`{use.path}` is not there yet, and may be a link"
        return self._scope.objection(use)

    def _from(self, folders: Iterable[str], uses: Sequence[Use]) -> list[Use]:
        return list(
            dict.fromkeys(placed(use, folder, self._scope) for folder in sorted(folders) for use in uses)
        )


def placed(use: Use, folder: str, scope: Scope) -> Use:
    """With its path from the workspace."""
    is_anchored = use.path.startswith(("/", "~", "="))
    return use._replace(path=scope.relative(use.path if is_anchored else posixpath.join(folder, use.path)))
