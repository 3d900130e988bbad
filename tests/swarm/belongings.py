"""The user's things, as a table to compare: files, index, branches and tags, stash, config and hooks."""

import os
from pathlib import Path


def belongings(stage):
    """(kind, name) to value."""
    found = {("file", name): text for name, text in files_in(stage.checkout)}
    found |= {("hook", name): text for name, text in files_in(stage.git_folder / "hooks")}
    found["hook", "info/exclude"] = (stage.git_folder / "info/exclude").read_text()
    for line in stage.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines():
        ref, commit = line.split()
        if not ref.startswith(("refs/segue/", "refs/heads/segue/", "refs/stash")):
            found["ref", ref] = commit
    found |= {("stash", commit): commit for commit in stage.git("log", "-g", "--format=%H", "stash").split()}
    for entry in filter(None, stage.git("config", "--local", "--list", "-z").split("\0")):
        name, _, value = entry.partition("\n")
        found["config", name] = value
    for entry in filter(None, stage.git("ls-files", "--stage", "-z").split("\0")):
        value, _, name = entry.partition("\t")
        found["index", name] = value
    found["head", "HEAD"] = stage.git("symbolic-ref", "HEAD").strip()
    if stage.scenario.in_checkout:
        # The plan asked for the task's work to be committed here.
        del found["ref", found["head", "HEAD"]]
        lent = ("work/", "build/", ".segue/")
        return {key: value for key, value in found.items() if not key[1].startswith(lent)}
    return found


def differences(before, after):
    """Each with its old and its new value."""
    pairs = {key: (before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys())}
    return {key: (old, new) for key, (old, new) in pairs.items() if old != new}


def files_in(folder):
    """Each name with its text, without git's own files. A link's text is its target."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in (*folders, *files) if name != ".git"):
            if path.is_symlink():
                yield str(path.relative_to(folder)), os.readlink(path)
            elif path.is_file():
                yield str(path.relative_to(folder)), path.read_text(errors="replace")
