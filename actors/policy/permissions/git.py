"""Harmless git: it looks, stages and commits. It loses no work, skips no hook and changes nothing shared."""

import re
from collections.abc import Callable, Sequence

from .options import NotEverydayError, listed, parse, read, require, written
from .places import Use
from .syntax import Word
from .tools import moved

_DIFF = (
    "-abpRsuwWz -U=? -M=? -C=? -S=* -G=* --stat=? --numstat --shortstat --dirstat=? --summary "
    "--compact-summary --name-only --name-status --raw --patch --no-patch --cached --staged --check --quiet "
    "--exit-code --unified=? --color=? --no-color --word-diff=? --color-words=? --color-moved=? "
    "--diff-filter= --no-renames --find-renames=? --ignore-all-space --ignore-space-change "
    "--ignore-blank-lines --function-context --no-ext-diff --no-textconv --no-prefix --minimal --patience "
    "--histogram --merge-base --relative=? --full-index --abbrev=? "
)
_LOG = _DIFF + (
    "-NUM -iEF -n= -L= --max-count= --skip= --oneline --graph --decorate=? --no-decorate --all --branches=? "
    "--tags=? --remotes=? --pretty=? --format=* --abbrev-commit --date= --since= --until= --after= --before= "
    "--author=* --committer=* --grep=* --regexp-ignore-case --follow --reverse --merges --no-merges "
    "--first-parent --left-right --cherry-pick --topo-order --date-order --parents --count --full-history "
)
_LOOKING = {
    "status": "-bsvz -u=? --short --branch --long --porcelain=? --untracked-files=? --ignored=? --verbose",
    "diff": _DIFF,
    "diff-tree": f"{_DIFF} -r --no-commit-id --root",
    "log": _LOG,
    "show": _LOG,
    "rev-list": _LOG,
    "shortlog": "-ens --summary --numbered --email --all --no-merges --since=",
    "blame": "-CeMlnpsw -L= --porcelain --line-porcelain --date=",
    "ls-files": "-cdimostuz --cached --deleted --modified --others --ignored --stage --unmerged --eol "
    "--exclude-standard --error-unmatch --full-name --directory",
    "ls-tree": "-dlrtz --name-only --full-tree --long",
    "cat-file": "-epst",
    "rev-parse": "-q --short=? --abbrev-ref=? --verify --quiet --show-toplevel --show-prefix --git-dir "
    "--git-common-dir --is-inside-work-tree --symbolic-full-name",
    "merge-base": "--all --is-ancestor --fork-point",
    "describe": "--tags --always --long --all --dirty=? --abbrev=?",
    "show-ref": "--heads --tags --verify --head",
}
_LISTING = {
    "branch": "-arv --all --remotes --verbose --show-current --no-color --sort= --format=* "
    "--list --contains= --merged=? --no-merged=?",
    "tag": "-l --list --sort= --contains= --points-at=",
}
_EXACTLY = re.compile(
    r"--version|version|stash list|worktree list( --porcelain)?|remote( -v)?|submodule status"
    r"|reflog( show)?( --oneline| -\d+| -n \d+)*|config( --get)? user\.(name|email)"
    r"|symbolic-ref( --short| -q)* HEAD"
)
_GREP = (
    "-cEFHhIiLlnoPqvWw -A= -B= -C= -e=* --cached --untracked --line-number --ignore-case --count --name-only "
    "--files-with-matches --word-regexp --extended-regexp --fixed-strings --heading --color=? --no-color"
)
_COMMIT = "-aqsv -m=* -F=< --message=* --file=< --all --quiet --signoff --allow-empty --dry-run --no-edit"


def git_uses(words: Sequence[Word]) -> tuple[list[Word], list[Use]]:
    """The folders that `-C` leads through, and the paths that are used from there."""
    folders: list[Word] = []
    while words and words[0].text in ("--no-pager", "-P", "--no-optional-locks", "-C"):
        if words[0].text == "-C":
            require(len(words) > 1)
            folders.append(words[1])
            words = words[1:]
        words = words[1:]
    require(words)
    name, rest = words[0].text, words[1:]
    if _EXACTLY.fullmatch(" ".join(word.text for word in words)):
        return folders, []
    if name in _LOOKING:
        found = parse(rest, _LOOKING[name])
        return folders, [*found.uses, *_named(found.operands)]
    if name in _LISTING:
        found = parse(rest, _LISTING[name])
        # With a name and no `--list`, it makes that branch or tag.
        require(not found.operands or found.has("-l --list --merged --no-merged"))
        return folders, [*found.uses, *_named(found.operands)]
    if name not in _OTHERS:
        raise NotEverydayError(f"`git {name}` is not everyday git")
    return folders, _OTHERS[name](rest)


def _named(operands: Sequence[Word]) -> list[Use]:
    """Revisions and paths alike, as in `HEAD~1:src/a.py`. `git diff` can compare files anywhere."""
    uses: list[Use] = []
    for word in operands:
        if not word.text.startswith((":!", ":^", ":(exclude)")):
            parts = re.split(r":(?:\([^)]*\))?", word.text)
            uses += read([word, *(Word(part) for part in parts if part and len(parts) > 1)])
    return uses


def _grep(words: Sequence[Word]) -> list[Use]:
    found = parse(words, _GREP)
    has_pattern = found.has("-e") or (bool(found.operands) and found.operands[0].is_glob)
    return [*found.uses, *_named(found.operands[not has_pattern :])]


def _check_ignore(words: Sequence[Word]) -> list[Use]:
    return listed(parse(words, "-qv --verbose").operands)


def _add(words: Sequence[Word]) -> list[Use]:
    return _named(parse(words, "-AnNuv --all --update --intent-to-add --dry-run --verbose").operands)


def _commit(words: Sequence[Word]) -> list[Use]:
    found = parse(words, _COMMIT)
    require(found.has("-m -F --message --file --no-edit --dry-run"), "the commit would open an editor")
    return [*found.uses, *_named(found.operands)]


def _remove(words: Sequence[Word]) -> list[Use]:
    """Without `-f`, git removes only what it can bring back."""
    found = parse(words, "-qr --cached --quiet --ignore-unmatch")
    require(not any(re.search(r"^:|^[./*]*$|[*?\[]", word.text) for word in found.operands))
    return written(found.operands)


def _restore(words: Sequence[Word]) -> list[Use]:
    found = parse(words, "-S --staged")
    require(found.options, "`git restore` would discard changes")
    return _named(found.operands)


def _reset(words: Sequence[Word]) -> list[Use]:
    """Only to unstage. Any other first operand may be a commit to move the branch to."""
    texts = [word.text for word in words if word.text != "-q"]
    require(texts[:1] in ([], ["HEAD"], ["--"]), "`git reset` may move the branch")
    return _named(parse(words, "-q").operands)


_OTHERS: dict[str, Callable[[Sequence[Word]], list[Use]]] = {
    "grep": _grep,
    "check-ignore": _check_ignore,
    "add": _add,
    "commit": _commit,
    "mv": lambda words: moved(parse(words, "-kv").operands),
    "rm": _remove,
    "restore": _restore,
    "reset": _reset,
}
