"""Finds, generously, every command that a line might run. Deny rules are matched against these."""

import re
from collections.abc import Collection, Iterator

from .rules import spelled
from .syntax import KEYWORDS, plain_commands

_ANY_SEPARATOR = re.compile(r"[;|&\n(){}`]")
_ASSIGNMENT = re.compile(r"\w+\+?=")
_REDIRECTION = re.compile(r"\d*(?:[<>]+&?|&>)\s*[^\s;|&()`$]*")
_BEFORE_A_COMMAND = re.compile(r"^(?:-[\w-]+=|[\w.-]+=|-[xcS](?=\w\w))*!?")
_WRAPPER = re.compile(
    r"sudo|doas|su|runuser|pkexec|env|command|builtin|exec|eval|trap|noglob|g?time|g?timeout|nice|ionice|nohup"
    r"|(?:ba|z|da|k|c|tc|a|fi)?sh|busybox|ssh|xargs|parallel|find|fd|watch|watchexec|entr|setsid|stdbuf|flock"
    r"|chrt|taskset|chroot|unshare|nsenter|[sl]trace|valgrind|perf|script|unbuffer|caffeinate|arch|xvfb-run"
    r"|npx|bunx|pnpx|uvx|cross-env|dotenv|concurrently|nodemon|hyperfine|tmux|screen|nix-shell|xcrun"
    r"|python[\d.]*|node|perl|ruby|php|[gm]?awk"
)
_RUNS_THE_REST = (
    *("run", "exec", "x", "dlx", "foreach", "shell", "develop", "watch"),
    *("-c", "--call", "--command", "--exec", "--pre"),
)
_GIT_RUNS = re.compile(
    r"foreach|for-each-repo|filter-branch|run|-x.*|--ex[et].*|--(?:upload|receive)-pack.*|-O.+|--open-f.*"
)
_GIT_OPTIONS_WITH_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_TAKE_TEXT = ("echo", "printf", "grep", "egrep", "rg", "cat", "ls", "man", "which", "git")
_WORDS_MAX = 200


def all_commands(line: str, programs: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Each, with whether it stands where a command is known to be run.

    Only those of these `programs` are sought among the arguments of a program that is not known to run any.
    """
    yield " ".join(line.split()), True
    plain = plain_commands(line)
    lines = [command.texts for command in plain or ()]
    # In plain commands, quoted text is data unless a wrapper such as `sh -c` runs it.
    if plain is None or any(_is_wrapper(words) or _sets_a_command(words) for words in lines):
        bare = re.sub(r"\\\n|[\\'\"]", "", line)
        pieces = (*_ANY_SEPARATOR.split(bare), *_ANY_SEPARATOR.split(_REDIRECTION.sub(" ", bare)))
        loose = [piece.split() for piece in dict.fromkeys(pieces)]
        for words in loose:
            if _is_wrapper(words) or _sets_a_command(words):
                yield from ((command, True) for command in _within(words, programs))
        lines += loose
    for words in lines:
        yield spelled(words), True
        if words := _without_assignments(words):
            yield from ((command, True) for command in _spellings(words))
            if _name(words[0]) not in _TAKE_TEXT:
                yield from ((command, False) for command in _within(words, programs))


def _name(word: str) -> str:
    return word.rpartition("/")[2]


def _without_assignments(words: list[str]) -> list[str]:
    return words[next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words)) :]


def _sets_a_command(words: list[str]) -> bool:
    return bool(words) and re.match(r"\w*(?:EDITOR|PAGER|COMMAND|DIFF)=", words[0]) is not None


def _is_wrapper(words: list[str]) -> bool:
    if not (words := _without_assignments(words)):
        return False
    name = _name(words[0])
    if name == "git":
        rest = _without_options(words[1:])
        is_configured = "-c" in words[: len(words) - len(rest)] or rest[:1] == ["config"]
        return is_configured or (rest[:1] != ["commit"] and any(map(_GIT_RUNS.fullmatch, rest)))
    if name in _TAKE_TEXT:
        return name == "rg" and any(word.startswith("--pre") for word in words)
    runs_the_rest = any(word.partition("=")[0] in _RUNS_THE_REST for word in words[1:5])
    return runs_the_rest or name in KEYWORDS or _WRAPPER.fullmatch(name) is not None


def _within(words: list[str], programs: Collection[str]) -> Iterator[str]:
    for at, word in enumerate(words):
        program = _BEFORE_A_COMMAND.sub("", word, count=1)
        rest = words[at + 1 : at + _WORDS_MAX]
        if "alias." in word.lower() and "git" in programs:
            yield spelled(["git", program, *rest] if "=" in word else ["git", *rest])
        if _name(program) in programs or program in programs:
            yield from _spellings([program, *rest])
            # `find -exec` and the like go on after the command.
            ends = (end for end, later in enumerate(rest) if later in (";", "+") or later.startswith("-"))
            yield from _spellings([program, *rest[: next(ends, len(rest))]])


def _spellings(words: list[str]) -> Iterator[str]:
    yield spelled(words)
    yield spelled([_name(words[0]), *words[1:]])
    yield spelled([_name(words[0]), *_without_options(words[1:])])


def _without_options(words: list[str]) -> list[str]:
    """As in `git -C folder push`."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _GIT_OPTIONS_WITH_VALUES else 1
    return words[at:]
