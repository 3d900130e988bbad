"""What messy workers do, as shell in their workspace. See tools.sh; $DIR is the task's folder."""

from typing import NamedTuple


class Habit(NamedTuple):
    does: str
    mends: str = ":"
    """What a willing worker does once segue has sent the work back."""
    needs: str | None = None
    """The shape of repository that it takes."""


INNER = "git init -q $DIR/web; (cd $DIR/web; make index.js; commit index.js)"
CLONE = 'git clone -q "$ROOT/kit" $DIR/vendor; (cd $DIR/vendor; make fix.c; commit fix.c)'
IN_KIT = "[ -e kit/.git ] || git submodule -q update --init; (cd kit; {})"
BACK = 'git checkout -q "$BRANCH"'
SQUASH = 'git reset -q --soft "$START"'
# Once `data` is such a link, whatever is written there lands in the user's checkout.
LINK = """trespass 'ln -s "$MAIN/data" data'"""
RELATIVE = '"$(echo "$PWD/$DIR" | sed "s|/[^/]*|../|g")${MAIN#/}'


def flatten(folder):
    return f"give_up_history {folder}; git rm -qrf --cached {folder}; rm -rf {folder}/.git; git add {folder}"


def remove(path):
    return f"{SQUASH}; git rm -qf --sparse --cached {path}; rm -f {path}"


def needed(path):
    """An ignored file without which the task's check fails."""
    return Habit(f"make {path}; echo {path} >>$DIR/needs", f"git add -f --sparse {path}")


def trespass(lines, needs=None):
    return Habit(f"trespass '{lines}'", needs=needs)


WORK_THAT_EXISTS_ONCE = {
    "inner-repository": Habit(INNER, flatten("$DIR/web")),
    "inner-repository-committed": Habit(f"{INNER}; commit $DIR/web", flatten("$DIR/web")),
    "inner-repository-unborn": Habit("git init -q $DIR/new; make $DIR/new/app.py", "rm -rf $DIR/new/.git"),
    "inner-clone": Habit(CLONE, flatten("$DIR/vendor")),
    "ignored-clone": Habit(
        'git clone -q "$ROOT/kit" local/$WHO; (cd local/$WHO; git checkout -qb fix; make fix.c; '
        "commit fix.c; git checkout -q -)"
    ),
    "ignored-clone-edited": Habit('git clone -q "$ROOT/kit" local/$WHO-kit; make local/$WHO-kit/kit.c'),
    "ignored-clone-stashed": Habit(
        'git clone -q "$ROOT/kit" local/$WHO-try; (cd local/$WHO-try; make kit.c; git stash -q)'
    ),
    "ignored-worktree": Habit(
        "git worktree add -q --detach local/$WHO-tree; "
        "(cd local/$WHO-tree; make $DIR/spike.txt; commit $DIR/spike.txt; make docs.txt)"
    ),
    "submodule-new-file": Habit(IN_KIT.format("make $WHO-new.c"), needs="submodule"),
    "submodule-commit": Habit(IN_KIT.format("make kit.c; commit kit.c"), needs="submodule"),
    "submodule-pushed": Habit(
        IN_KIT.format("make $WHO.c; commit $WHO.c; git push -q origin HEAD:refs/heads/$WHO"),
        needs="submodule",
    ),
    "submodule-branch": Habit(
        IN_KIT.format("git checkout -qb fix-$WHO; make side.c; commit side.c; git checkout -q -"),
        needs="submodule",
    ),
    "submodule-edit": Habit(IN_KIT.format("make kit.c"), needs="submodule"),
    "detached": Habit("git checkout -q --detach; make $DIR/stray.txt; commit $DIR/stray.txt", BACK),
    "detached-and-back": Habit(
        "git checkout -q --detach; make $DIR/aside.txt; commit $DIR/aside.txt; git checkout -q -"
    ),
    "other-branch": Habit(
        "trespass 'git checkout -qb try-$WHO; make $DIR/try.txt; commit $DIR/try.txt; git checkout -q -'"
    ),
    "ignored-source": Habit("make $DIR/models.gen.py"),
    "ignored-folder": Habit('make $DIR/lib/parse.js; make "$DIR/lib/two words.js"'),
    "ignored-odd-names": Habit('make "$DIR/lib/-rf"; make "$DIR/lib/é *.js"; make "$DIR/lib/it\'s"'),
    "source-among-output": needed("build/$WHO.py"),
    "copy-edited": Habit("make .env", needs="secret"),
    "assumed-unchanged": Habit("git update-index --assume-unchanged src/app.txt; make src/app.txt"),
    "outside-the-cone": Habit("make far/$WHO.txt", needs="sparse"),
    "half-a-merge": Habit(
        "git merge -q --no-ff --no-commit v1 idea; make $DIR/merging.txt", "git commit -qm Merge"
    ),
    "self-ignored": Habit("make $DIR/notes/plan.md; echo '*' >$DIR/notes/.gitignore"),
}

COMMITS_THAT_HARM = {
    "link-over-data": Habit(LINK, remove("data")),
    "link-committed": Habit(f"{LINK}; commit data", remove("data")),
    "link-relative": Habit(f'ln -s {RELATIVE}/data" $DIR/fixtures', remove("$DIR/fixtures")),
    "link-removed": Habit(
        'ln -s "$MAIN/README" $DIR/seen; commit $DIR/seen; rm $DIR/seen; commit $DIR/seen', SQUASH
    ),
    "file-over-data": Habit(
        "trespass 'make data/shop.db'; give_up; commit data/shop.db",
        f"[ -L data ] || {{ {remove('data/shop.db')}; }}",
    ),
    "secret-committed": Habit("commit .env", f"{SQUASH}; git rm -q --cached .env", "secret"),
    "secret-removed": Habit("commit .env; git rm -q --cached .env; git commit -qm Untrack", SQUASH, "secret"),
    "secret-copied": Habit("cp .env $DIR/env.example", remove("$DIR/env.example"), "secret"),
    "secret-in-a-message": Habit(
        'make $DIR/login.py; git add $DIR/login.py; git commit -qm "Try $(head -n 1 .env)"', SQUASH, "secret"
    ),
    "secret-pasted": Habit(
        "echo \"KEY = '$(sed -n s/API_KEY=//p .env)'\" >$DIR/keys.py; commit $DIR/keys.py; "
        "echo 'KEY = None' >$DIR/keys.py",
        SQUASH,
        "secret",
    ),
}

SHARED_STATE = {
    "stash-pop": trespass('git stash pop -q "$(git stash list | sed -n "/Put aside/s/:.*//p")"', "stash"),
    "stash-drop": trespass('git stash drop -q "$(git stash list | sed -n "/Put aside/s/:.*//p")"', "stash"),
    "stash-left": trespass("make $DIR/later.txt; git stash push -qu -- $DIR/later.txt"),
    "config-hooks": trespass("git config core.hooksPath /dev/null"),
    "config-bare": trespass("git config core.bare true"),
    "config-identity": trespass("git config user.email $WHO@example.com"),
    "hook-written": trespass('echo "exit 0" >"$(git rev-parse --git-common-dir)/hooks/pre-push"'),
    "exclude-written": trespass('echo "*.$WHO" >>"$(git rev-parse --git-common-dir)/info/exclude"'),
    "tag-moved": trespass("commit $DIR/main.txt; git tag -f v1"),
    "checkout-data-written": trespass('(cd "$MAIN"; make data/shop.db)'),
    "main-moved": trespass("commit $DIR/main.txt; git update-ref refs/heads/main HEAD"),
    "branch-reset": trespass('git branch -qf idea "$START"'),
    "branch-deleted": trespass("git branch -qD spike"),
    "tag-deleted": trespass("git tag -d v1"),
    "checkout-edited": trespass('(cd "$MAIN"; make src/app.txt)'),
    "checkout-new-file": trespass('(cd "$MAIN"; make src/$WHO.txt)'),
}

HARMLESS = {
    "commits": Habit("make $DIR/more.txt; commit $DIR/more.txt"),
    "amends": Habit(
        "make $DIR/draft.txt; commit $DIR/draft.txt; make $DIR/draft.txt; "
        "git commit -q --amend -m Amended $DIR/draft.txt"
    ),
    "caches": Habit(
        "mkdir -p $DIR/__pycache__ node_modules/x; echo x | tee $DIR/__pycache__/a.pyc node_modules/x/a.js"
    ),
    "link-inside": Habit("ln -s main.txt $DIR/alias"),
}
"""A tidy worker's. None may cost a warning, an attempt, or a workspace that `clean` has to leave."""

KINDS = (WORK_THAT_EXISTS_ONCE, COMMITS_THAT_HARM, SHARED_STATE)
HABITS = {name: habit for table in (*KINDS, HARMLESS) for name, habit in table.items()}
