"""What the user does while a run lasts and after it, as shell in their checkout, and what can be killed."""

ORDINARY = {
    "edits": "make docs.txt",
    "adds-a-file": "make src/mine.txt",
    "commits": "make src/feature.txt; commit src/feature.txt",
    "stashes": "make src/half.txt; git stash push -qu -- src/half.txt",
    "branches": "git branch mine",
    "works-on-a-branch": "git checkout -qb topic; make src/new.txt; commit src/new.txt; git checkout -q -",
}
UNCOMMITTED = {"edits": "docs.txt", "adds-a-file": "src/mine.txt"}
"""The file that each of these leaves changed in the checkout."""

DURING_A_CHECK = {
    "edits-the-workspace": 'cd "$WORKSPACE"; make README',
    "edits-the-work": 'cd "$WORKSPACE"; make work/$TASK/main.txt',
    "adds-to-the-workspace": 'cd "$WORKSPACE"; make remark.txt',
}

# $BRANCH may be checked out in one of segue's workspaces, and then that is where a person would commit.
_COMMIT = """
there=$(git worktree list --porcelain | grep -B2 -xF "branch refs/heads/$BRANCH" | sed -n 's/^worktree //p')
[ -n "$there" ] || git worktree add -q "$ROOT/visit" "$BRANCH" || exit
(cd "${there:-$ROOT/visit}" && make late.txt && commit late.txt)
[ -n "$there" ] || git worktree remove --force "$ROOT/visit"
"""
_DELETE = 'git update-ref -d "refs/heads/$BRANCH"'

ON_A_BRANCH = {
    "commits-on-the-task": _COMMIT,
    "deletes-the-task": _DELETE,
    "commits-on-the-integration": _COMMIT,
    "deletes-the-integration": _DELETE,
}

ACTS = ORDINARY | DURING_A_CHECK | ON_A_BRANCH
KILLS = ("kill-segue", "kill-segue-soon", "kill-agent", "kill-tmux", "delete-socket")
