"""Gives a checkout what git's own checkout leaves out."""

from shlex import quote

from ..protocol.layout import FINDINGS
from ..protocol.repository import EXCHANGE, Done, Provision
from .commands import settled_survey
from .copies import list_copies, read_copies
from .files import MAKE_EXCHANGE, making_folders, writing
from .leftovers import is_exchange
from .pointing.pointer import Pointer
from .saving import saving_users_changes
from .shell import LocalShell
from .stamps import BEGIN_PREPARING
from .survey import survey
from .workdir import Workdir, records

# `submodule.active` stands in for `--init`, which would write to the config that all worktrees share.
# When a submodule's URL does not serve, the clone that the main checkout already has may.
UPDATE_SUBMODULE = """
update_submodule() {
  git -c submodule.active=. submodule --quiet update --checkout --recursive $3 -- ":(literal)$2" >&2 || {
    find_common
    [ -d "$common/modules/$1" ] || return
    if [ -e "$2/.git" ]; then  # It is cloned already, and would fetch from its URL again.
      git -C "$2" -c protocol.file.allow=always fetch -q "$common/modules/$1" "$(git rev-parse ":0:$2")" || :
    fi
    git -c submodule.active=. -c "submodule.$1.url=$common/modules/$1" -c protocol.file.allow=always \
      submodule --quiet update --checkout --recursive $3 -- ":(literal)$2" >&2
  }
}
each_submodule() {
  [ -f .gitmodules ] || return 0
  git config -f .gitmodules --name-only --get-regexp '^submodule\\..*\\.path$' | while IFS= read -r key; do
    name=${key#submodule.} folder=$(git config -f .gitmodules "$key")
    case $(git ls-files --stage -- ":(literal)$folder") in
      160000*) "$1" "${name%.path}" "$folder" </dev/null ;;
    esac
  done
}
"""

_FILL = f"""{UPDATE_SUBMODULE}
find_own
fill() {{
  [ -e "$2/.git" ] && (cd "./$2" && [ -e "$(git rev-parse --git-path index)" ]) ||
    update_submodule "$1" "$2" --force
}}
each_submodule fill
if git grep -q --cached filter=lfs -- ':(glob)**/.gitattributes' && git lfs version >/dev/null 2>&1; then
  pointers() {{ git lfs ls-files | grep -q '^[0-9a-f]* - '; }}
  if pointers; then git lfs checkout >/dev/null 2>&1 || :; fi
  if pointers; then git lfs pull >&2; fi
fi
"""

# A relative `core.hooksPath` starts at each worktree, and tools such as husky keep that folder out of git.
_HOOKS = """
hooks=$(hooked_git config --path core.hooksPath) || hooks=
case $hooks in
  '' | . | ./ | /* | ..*) ;;
  *)
    main=$(patiently git worktree list --porcelain | sed -n '1s/^worktree //p')
    for checkout in "${started_in:-$main}" "$main"; do
      git -C "$checkout" ls-files --others -- ":(literal)$hooks" 2>/dev/null |
        while IFS= read -r file; do
          if [ -e "./$file" ] || [ -L "./$file" ]; then continue; fi
          mkdir -p "./$(dirname "$file")" && cp -RPp "$checkout/$file" "./$file"
        done
    done
    ;;
esac
"""


def provision(workdir: Workdir, operation: Provision, home: Workdir, pointer: Pointer) -> Done:
    """`home` is the checkout on this machine that copies come from."""
    folder = operation.folder if is_exchange(operation.folder) else f"{EXCHANGE}/{operation.folder}"
    exchange = MAKE_EXCHANGE + making_folders([folder.rstrip("/") + "/"])
    is_remote = not isinstance(workdir.shell, LocalShell)
    hooks = f"started_in={quote('' if is_remote else home.path)}{_HOOKS}"
    found = survey(workdir, first=_FILL + hooks + BEGIN_PREPARING + exchange + pointer.script(workdir))
    if found.ledger.underway:
        found = settled_survey(workdir)
    ledger = found.ledger
    if ledger.is_new(operation):
        if operation.save_under and found.changes:
            workdir.run(saving_users_changes(f"{operation.save_under}/before", found))
        if operation.save_under:  # An earlier run's task of this name may have left findings here.
            old = quote(f"{folder.rstrip('/')}/{FINDINGS}")
            workdir.run(f"[ ! -e {old} ] || mv -f {old} {old}.$$.old")
        ledger.provision(operation, found.changes, found.untracked_folders(workdir))
    paths = list_copies(home, operation.copy)
    if not paths:
        workdir.run(ledger.saving())
        return Done()
    tracked = set(records(workdir.parts("git ls-tree -r -z --name-only HEAD")[0]))
    copies = read_copies(home.path, paths, operation.copy, tracked, is_remote)
    ledger.copies = sorted({*ledger.copies, *(file.path for file in copies)})
    script, content = writing(copies, replace=False)
    workdir.run(ledger.saving() + script, content)  # On record before they exist.
    return Done()
