"""Runs a set-up command once on a host, and gives other checkouts a copy of what it made.

A command's key is a digest of its text, the repository, the platform and the content of its inputs. People
forget inputs, as `package.json` beside its lockfile, so an entry also lists the tracked files and folders
that the command was seen to read, and fits only a checkout where those are the same too.

Only a checkout that no agent has been in, and that lacks the outputs, adds an entry or takes one. Both are
copies, so no later edit reaches the store. Whoever finds no entry takes a lock on the key and looks again:
the first runs the command and adds the entry, and the rest copy it side by side, outside the lock.
Outputs that cannot be shared get an entry too, which holds only the reason, so that nobody queues for them.

An entry is written under another name, synced and renamed. It is also renamed before it is removed, and no
name is used twice. So a copy is whole if its entry is still there afterwards, whatever was killed or cleaned
meanwhile. When the store fails, the command is simply run.
"""

import secrets
from collections.abc import Callable
from shlex import quote
from typing import NamedTuple

from ..plan.patterns import alternatives
from ..policy.dependencies import MANIFEST_ERE
from ..process.processes import Finished
from ..protocol.repository import EXCHANGE, EmptySetupStore, Run, Sharing, StoreSize
from .freshness import BEFORE_SETUP, NO_ACCESS_TIMES, ONLY_READ, READ, listing_reads
from .leftovers import CACHES
from .shell import GitError
from .stamps import COMMAND_ENDED, PREPARING
from .text import decode, printable, short_name
from .workdir import REMOVE_TREE, Workdir, in_own_shell

ENTRIES_MAX = 16
KIB_MAX = 10 << 20

_REMOVING = f"""{REMOVE_TREE}
discard() {{ if mv "$1" "$store/old.$$" 2>/dev/null; then remove_large_tree "$store/old.$$"; fi; }}
"""

_WORDS = rf"""{_REMOVING}
find_own
export LC_ALL=C
notes=$own/segue-sharing
mkdir -p "$notes"
exists() {{ [ -e "$1" ] || [ -L "$1" ]; }}
nul() {{ tr '\n' '\000'; }}
tracked() {{ git ls-files -z | tr '\000' '\n'; }}
copy() {{
  if cp --reflink=auto --help >/dev/null 2>&1; then cp -a --reflink=auto "$1" "$2"
  else {{ [ "$(uname)" = Darwin ] && cp -cRPp "$1" "$2"; }} || {{ remove_tree "$2"; cp -RPp "$1" "$2"; }}
  fi
}}
# Names the content of the paths that it reads, as an index would.
contents() (
  export GIT_INDEX_FILE="$notes/index.$$"
  trap 'rm -f "$GIT_INDEX_FILE"' EXIT
  git update-index --add --replace --remove --info-only -z --stdin && git ls-files --stage
)
# Of the files that a list names, and of the names in its folders.
fingerprint() {{
  grep -v '/$' "$1" | nul | contents >"$notes/seen" || return
  tracked | awk 'FILENAME == ARGV[1] {{ listed[$0]; next }} {{
    folder = ""; count = split($0, names, "/")
    for (i = 1; i < count; i++) if ((folder = folder names[i] "/") in listed) print folder names[i + 1]
  }}' "$1" - | uniq | cat "$notes/seen" - | git hash-object --stdin
}}
find_entry() {{
  for entry in "$store/$(cat "$notes/key")".*; do
    [ -f "$entry/sealed" ] && seen=$(fingerprint "$entry/reads") || continue
    [ "$seen" != "$(cat "$entry/fingerprint")" ] || return 0
  done
  return 1
}}
# Removes what an earlier try has left.
undo() {{
  [ ! -e "$notes/begun.$command" ] || outputs | while IFS= read -r name; do remove_tree "$name"; done
}}
"""

# These two answer with a word, and after a new line with what a person should know.
_BEGIN = f"""
[ -e {PREPARING} ] || {{ echo alone; exit; }}
rm -f "$notes/outcome" "$notes/watching"
undo
there=$(outputs | while IFS= read -r name; do
  [ -d "$name" ] && [ ! -L "$name" ] && [ -z "$(ls -A "$name")" ] || printf '%s\\n' "${{name#./}}"
done | head -n 1)
[ -z "$there" ] || {{ printf 'alone\\n%s is there before it runs' "$there"; exit; }}
: >"$notes/begun.$command"
inputs >"$notes/inputs"
[ -s "$notes/inputs" ] || {{ printf 'alone\\nno file matches its inputs'; exit; }}
contents <"$notes/inputs" >"$notes/identity"
find_common
{{
  printf '%s\\n' "$command" "$common"
  platform
  git ls-files --stage | grep '^160000 ' || :
  tracked | grep -v / | grep -Ex {quote(MANIFEST_ERE)} || :  # A new one, such as .npmrc, was never read.
}} >>"$notes/identity"
git hash-object --stdin <"$notes/identity" >"$notes/key"
"""
_TAKE = f"""
missing() {{ printf 'missing\\n'; cat "$notes/key"; exit; }}
find_entry || missing
touch -c "$entry"
remark=$(cat "$entry/remark") && cp "$entry/names" "$entry/reads" "$notes" || missing
[ -s "$notes/names" ] || {{ printf 'alone\\n%s' "$remark"; exit; }}
if [ "$(find "$entry/files" -cnewer "$entry/sealed" | head -n 1)" ]; then discard "$entry"; missing; fi
new={EXCHANGE}/.from-store
remove_tree "$new"
mkdir -p {EXCHANGE}
trap 'remove_tree "$new"' EXIT
copy "$entry/files" "$new" || [ ! -f "$entry/sealed" ]
[ -f "$entry/sealed" ] || missing
while IFS= read -r name; do
  exists "$new/$name" || continue  # It is inside another output.
  mkdir -p "${{name%/*}}"
  if [ -d "$name" ]; then rmdir "$name"; fi
  mv "$new/$name" "$name"
  touch -c -h "$name"  # For `make`, which wants it newer than the inputs.
done <"$notes/names"
keep_reads
echo >{COMMAND_ENDED}
printf 'copied\\n%s' "$remark"
"""

# These two run before and after the command, under its lock, and write to $notes how far they came.
_FOUND = 96
_BEFORE = f"""
if find_entry; then echo found >"$notes/outcome"; exit {_FOUND}; fi
others >"$notes/others"
tracked | awk -F/ '{{ folder = "."; for (i = 1; i < NF; i++) {{ folder = folder "/" $i; print folder }} }}' |
  sort -u >"$notes/folders"
{BEFORE_SETUP}
nul <"$notes/folders" | xargs -0 touch -a -c -t 200101010000 -- .git 2>/dev/null || :
: >"$notes/watching"
"""
_NOTE_READS = rf"""
echo passed >"$notes/outcome"
rm "$notes/watching"
nul <"$notes/folders" | {ONLY_READ} | sed 's|^\./||; s|$|/|' >"$notes/reads"
{listing_reads('"$notes/reads"')}
if grep -qx {NO_ACCESS_TIMES} "$notes/reads"; then
  {{ tracked | grep -E {quote(f"(^|/)({MANIFEST_ERE})$")} || :; named; }} >>"$notes/reads"
fi
keep_reads
echo noted >"$notes/outcome"
"""
_JUDGE = r"""
outputs >"$notes/names"
each_output() { while IFS= read -r name; do "$1"; done <"$notes/names"; }
# A path may be written with its odd characters escaped, so its plain end is what is looked for.
plain=${PWD##*[!A-Za-z0-9/._-]}
case $plain in */*/*/*) ;; *) plain=$PWD ;; esac
printf '%s\n' "$plain" "$given_path" "$own" >"$notes/paths"
own_path() {
  find "$name" -type f -exec grep -lF -f "$notes/paths" {} + || :
  find "$name" -type l -exec ls -ld {} + | grep -F -f "$notes/paths" | sed 's|^[^/]* \./||; s| -> .*||'
}
link_out() { if [ -L "$name" ]; then case $(readlink "$name") in /*) printf '%s\n' "$name" ;; esac; fi; }
size() { du -sk "$name"; }
first() { sort | sed -n '1s|^\(\./\)*||p'; }
others | comm -13 "$notes/others" - >"$notes/written"
kib=$(each_output size | awk '{ sum += $1 } END { print sum + 0 }')
shared=
if [ ! -s "$notes/names" ]; then remark="it made none of its outputs"
elif found=$(each_output own_path | first); [ "$found" ]; then
  remark="$found holds the absolute path of the checkout that it was made in"
elif found=$(each_output link_out | first); [ "$found" ]; then remark="$found is a link out of the checkout"
elif found=$(grep / "$notes/written" | first); [ "$found" ]; then
  remark="it also writes $found, which is not among its outputs"
elif [ "$kib" -gt "$kib_max" ]; then remark="its outputs are larger than the whole store may be"
else shared=1 remark=$(first <"$notes/written")
fi
[ "$shared" ] || { kib=0; : >"$notes/names"; }
"""
_ADD = r"""
mkdir -p "${store%/*}"
[ -d "$store" ] || mkdir -m 700 "$store" || [ -d "$store" ]
for left in "$store"/new.* "$store"/old.*; do
  if [ -e "$left" ] && ! kill -0 "${left##*.}" 2>/dev/null; then discard "$left"; fi
done
new=$store/new.$unique.$$
trap 'remove_tree "$new"; rm -rf "$scratch"' EXIT
mkdir "$new"
cp "$notes/names" "$notes/reads" "$new"
fingerprint "$notes/reads" >"$new/fingerprint"
printf %s "$remark" >"$new/remark"
echo "$kib" >"$new/kib"
keep() {
  exists "$new/files/$name" || { mkdir -p "$new/files/${name%/*}"; copy "$name" "$new/files/$name"; }
}
each_output keep
: >"$new/sealed"
sync_folders "$new"
[ -f "$new/reads" ] || refuse "it was emptied meanwhile"
mv "$new" "$store/$(cat "$notes/key").$unique"
printf 'added\n%s\n%s' "$shared" "$remark" >"$notes/outcome"

count=0 total=0
ls -t "$store" | grep -v -e '^new\.' -e '^old\.' | while IFS= read -r name; do
  kib=$(cat "$store/$name/kib") || kib=0
  if [ $count -ge "$entries_max" ] || [ $((total + kib)) -gt "$kib_max" ]; then discard "$store/$name"
  else count=$((count + 1)) total=$((total + kib)); fi
done
"""
_OUTCOME = """
cat "$notes/outcome" 2>/dev/null || :; part
tail -n 1 "$notes/trouble" 2>/dev/null || :
"""


class Shared(NamedTuple):
    """How a command went that may be shared."""

    finished: Finished | None
    """None when it has yet to be run, as any other."""
    remark: str = ""
    has_noted_reads: bool = True


Execute = Callable[[str, str, str], Finished]
"""Runs the command between two scripts, the second only after a success, under a lock."""


def share(
    workdir: Workdir, operation: Run, sharing: Sharing, execute: Execute, unwanted: Callable[[], bool]
) -> Shared:
    words = _WORDS + _particulars(workdir, operation, sharing)

    def take(script: str) -> Shared | str:
        """Or the key, if there is no entry."""
        try:
            answer, _, rest = decode(workdir.run(words + script, unwanted=unwanted)).partition("\n")
        except GitError as error:
            if error.failure.kind != "refused" or unwanted():
                raise
            workdir.run(f"{words}[ ! -e {PREPARING} ] || undo")
            return Shared(None, _store_failed(error.failure.detail))
        if answer == "copied":
            copied = f"Copied from an earlier run of it: {', '.join(sharing.outputs)}\n"
            return Shared(Finished(0, copied.encode()), _left_out(rest))
        return Shared(None, _not_shared(rest)) if answer == "alone" else rest.strip()

    if isinstance(key := take(_BEGIN + _TAKE), Shared):
        return key
    quiet = f'{words}exec >/dev/null 2>"$notes/trouble"\n'
    before = f"{in_own_shell(quiet + _BEFORE)}\ncase $? in {_FOUND}) exit 0 ;; 129 | 143) exit 143 ;; esac"
    after = in_own_shell(quiet + _NOTE_READS + _JUDGE + _ADD)
    finished = execute(before, after, operation.lock or f"set-up {key}")
    outcome, trouble = workdir.parts(words + _OUTCOME)
    passed = Finished(0, finished.stdout, cut=finished.cut)  # The time limit is not for the copy.
    match outcome.split("\n", 2):
        case ["found", *_]:
            return taken if isinstance(taken := take(_TAKE), Shared) else Shared(None)
        case ["added", is_shared, remark]:
            return Shared(passed, _left_out(remark) if is_shared else _not_shared(remark))
        case ["passed" | "noted" as reached, *_]:
            why = "its `timeout` left no time for the copy" if finished.timed_out else trouble
            return Shared(passed, _store_failed(why), reached == "noted")
        case _:
            return Shared(finished, has_noted_reads=False)


def _not_shared(reason: str) -> str:
    return printable(f"is not shared, and runs in each checkout: {reason}.") if reason else ""


def _store_failed(words: str) -> str:
    return printable(f"could not use the store: {(words.strip() or 'it was cut short').splitlines()[-1]}")


def _left_out(path: str) -> str:
    fix = "If they need it, add it to `outputs`."
    return printable(f"also writes {path}, which other checkouts do not get. {fix}") if path else ""


def _particulars(workdir: Workdir, operation: Run, sharing: Sharing) -> str:
    """The values and the words that differ from one command to the next."""
    command = short_name(repr((operation.command, sharing.inputs, sharing.outputs)))
    globs = ("/".join(segments) for pattern in sharing.inputs for segments in alternatives(pattern))
    inputs = " ".join(quote(f":(glob){glob}") for glob in globs)
    outputs = " ".join("*".join(map(quote, f"./{path}".split("*"))) for path in sharing.outputs)
    ours = ("/" + path.replace("[", "\\[") for path in (*sharing.outputs, EXCHANGE))
    passed_over = " ".join(
        f"-x {quote(name)}" for name in (*ours, *(each for each in CACHES if each != ".venv"))
    )
    in_command = (word.strip("'\"").removeprefix("./") for word in operation.command.split())
    named = " ".join(f"-e {quote(word)}" for word in in_command)
    # Compiled packages fit one version of Node.js, and NODE_ENV decides which are installed.
    is_node = any(path.endswith("node_modules") for path in sharing.outputs)
    return f"""
store={quote(sharing.store)} command={command} given_path={quote(workdir.path)}
unique={secrets.token_hex(6)} entries_max={ENTRIES_MAX} kib_max={KIB_MAX}
inputs() {{ git ls-files -z --cached --others {passed_over} -x node_modules -x .venv -- {inputs}; }}
outputs() {{ for name in {outputs}; do if exists "$name"; then printf '%s\\n' "$name"; fi; done | sort -u; }}
# What is neither committed nor an output. Only a new file at the root has no slash.
others() {{
  {{
    git ls-files --others {passed_over} -x '*.log'
    git diff --name-only --ignore-submodules HEAD -- | sed 's|^|./|'
  }} | sort
}}
named() {{ tracked | grep -Fx {named} || :; }}
platform() {{ uname -sm; {'echo "$NODE_ENV"; node --version 2>/dev/null || :;' * is_node} }}
keep_reads() {{ {f'cat "$notes/reads" >>{READ}' if operation.note_reads else ":"}; }}
"""


def empty(workdir: Workdir, operation: EmptySetupStore) -> StoreSize:
    removing = 'for entry in "$store"/*; do discard "$entry"; done'
    (kib,) = workdir.parts(f"""{_REMOVING}
store={quote(operation.store)}
[ -d "$store" ] && [ "$(ls -A "$store")" ] || exit 0
du -sk "$store" 2>/dev/null | cut -f 1
{"" if operation.only_measure else removing}
""")
    return StoreSize(int(kib or 0) << 10)
