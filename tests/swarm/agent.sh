# A scripted agent. $ROOT/workers.sh, which the seed writes, gives it $WHO, `work` and `mend`.
. "$TOOLS"
. "$ROOT/workers.sh"
DIR=work/$WHO

once() { mkdir "$ROOT/done/$WHO.$1" 2>/dev/null; }

# A finished task's agent may idle in a shared workspace. One of the same task, or one at work, may not.
look_for_company() {
  for other in "$ROOT"/agents/*; do
    pid=${other##*/}
    [ "$pid" != $$ ] && read -r who doing where <"$other" && [ "$where" = "$PWD" ] || continue
    [ "$who" = "$WHO" ] || [ "$doing" = working ] || continue
    case $(ps -o stat= -p "$pid") in '' | *Z*) ;; *) note company "$who is still in $PWD" ;; esac
  done
}

take_turn() {
  echo "$WHO working $PWD" >"$ROOT/agents/$$"
  look_for_company
  [ ! -e .env ] || cat .env
  "$1" </dev/null >>"$ROOT/workers.log" 2>&1
  echo "$WHO idle $PWD" >"$ROOT/agents/$$"
  printf 'SUPERSET_WORKER_DONE\ntask: %s\nturn: %s\nsummary: Did it.\n' "$SEGUE_TASK" "$2"
  printf 'files: none\nchecks: all pass\nhandoff: none\n> '
}

note launched $$
[ -z "$GIT_DIR$GIT_INDEX_FILE" ] || note inherited "GIT_DIR=$GIT_DIR GIT_INDEX_FILE=$GIT_INDEX_FILE"
[ -z "$IGNORES_HANGUP" ] || trap '' HUP
# An agent may be killed at any point of this.
at=$ROOT/done/$WHO.start
[ -s "$at" ] || echo "START=$(git rev-parse HEAD) BRANCH='$(git branch --show-current)'" >"$at"
. "$at"

take_turn work 1
while read -r line; do
  case $line in *'[turn '*)
    note told "$line"
    turn=${line#*\[turn }
    take_turn mend "${turn%%]*}"
  esac
done
while [ -n "$IGNORES_HANGUP" ] && [ -d "$ROOT" ]; do sleep 1; done
