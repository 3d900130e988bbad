"""The messes that the modelled files can hold, judged by the rules that judge real ones."""

from collections.abc import Callable, Iterable

from ....actors.policy.messes import markers, reverts, tokens, whitespace
from ....actors.policy.messes.intent import is_allowed
from ....actors.protocol.repository import Hazard, Mess, MessRules
from .graph import Tree


def token_hazards(versions: Iterable[tuple[str, str | None]], start: Tree, rules: MessRules) -> list[Hazard]:
    """`versions` are paths, each with a content."""
    found = (
        Hazard("tokens", path, token.description)
        for path, text in versions
        for token in tokens.tokens_in(text or "")
        if tokens.is_refused(token, path) and not is_allowed(rules, "tokens", path)
        if not any(token.value in old for old in start.values())
    )
    return list(dict.fromkeys(found))


def find_messes(
    old: Tree, new: Tree, paths: list[str], rules: MessRules, tree_of: Callable[[str], Tree]
) -> tuple[Mess, ...]:
    marked = tuple(
        path
        for path in paths
        if markers.adds_markers(path, old.get(path), new.get(path, ""))
        and not is_allowed(rules, "conflict_markers", path)
    )
    found = [Mess("conflict_markers", marked)]
    ours = _edits(old, new, paths)
    for work in rules.built_on:
        before, after = tree_of(work.start), tree_of(work.commit)
        if mess := reverts.undone(work.task, _edits(before, after, before.changed(after)), ours, rules):
            found.append(mess)
    is_idle = all(
        path in old
        and path in new
        and whitespace.means_the_same(path, old[path], new[path])
        and not is_allowed(rules, "whitespace_only", path)
        for path in paths
    )
    if is_idle and not whitespace.asks_for_formatting(rules.objective):
        found.append(Mess("whitespace_only", tuple(paths)))
    return tuple(mess for mess in found if mess.paths)


def _edits(old: Tree, new: Tree, paths: Iterable[str]) -> dict[str, reverts.Edit]:
    """A file's content stands for its id, and the whole file is one hunk."""
    contents = {path: (old.get(path, ""), new.get(path, "")) for path in paths}
    return {
        path: reverts.Edit(before, after, [reverts.Hunk(before.splitlines(), after.splitlines())])
        for path, (before, after) in contents.items()
    }
