"""The far end of `TerminalShell`: what runs in the terminal on a remote host.

Each script expects $key, $stamp and $token. A job has the folder $jobs/$key.$stamp, and can only start while
that folder exists. So a later job with the same key takes the folder away and then ends what it records.
"""

from .shell import TAKE_LOCK

COMMON = r"""
jobs=/tmp/segue-jobs-$(id -u) beat=
job=$jobs/$key.$stamp
pause() { sleep "$1" 2>/dev/null || sleep 1; }
# Frames its input. The words after it are the header.
frame() {
  printf '\nBEGIN_%s:' "$token"
  base64 | tr -d '\n'
  printf ':%s;\nEND_%s\n' "$1" "$token"
}
# Stays readable for a while, and then ends the terminal, in case nobody is left to close it.
linger() { exec sleep 600; }
hush() { [ -z "$beat" ] || { kill "$beat"; wait "$beat"; } 2>/dev/null; }
give_up() { hush; rm -rf "$job"; printf %s "$2" | frame "$1"; linger; }
# save NAME BASE64
save() {
  said=$({
    umask 077
    mkdir -p "$job" && [ -O "$jobs" ] && printf %s "$2" | unbase64 >"$job/$1"
  } 2>&1) || give_up refused "Cannot write to $jobs. $said"
}
"""

UPLOAD = r"""
save "$piece" "$2"
frame saved </dev/null
linger
"""

DOWNLOAD = r"""
[ -f "$job/reply" ] || give_up lost ''
tail -c +$((offset + 1)) "$job/reply" | head -c "$length" | frame more
if [ $((offset + length)) -ge $(wc -c <"$job/reply") ]; then rm -rf "$job"; fi
linger
"""

RUN = (
    TAKE_LOCK
    + r"""
family() {
  ps -A -o pid= -o ppid= -o pgid= -o stat= | awk -v group="$1" '
    $4 !~ /^Z/ { parent[$1] = $2; if ($3 == group) found[$1] }
    END {
      do { more = 0; for (p in parent) if (!(p in found) && parent[p] in found) { found[p]; more = 1 } }
      while (more)
      for (p in found) print p
    }'
}
# await_group GROUP TENTHS_OF_A_SECOND
await_group() {
  tries=$2
  while [ $((tries -= 1)) -ge 0 ] && [ "$(family "$1")" ]; do pause 0.1; done
}
end_group() {
  members=$(family "$1")
  kill -s TERM -- "-$1" $members
  await_group "$1" 20
  kill -s KILL -- "-$1" $members
  await_group "$1" 20
} 2>/dev/null

(
  n=0
  while kill -0 $$ 2>/dev/null; do printf '\rsegue is working here: %s s' $n; sleep 5; n=$((n + 5)); done
) &
beat=$!
save "$piece" "$2"
find "$jobs"/* -prune -mtime +7 -exec rm -rf {} + 2>/dev/null

# A call that seemed lost can still arrive, after its successor. It must not run then.
latest=$(cat "$jobs/latest.$key" 2>/dev/null)
if [ "${latest:-0}" -gt "$stamp" ] && [ $((latest - stamp)) -lt 600000 ]; then give_up lost ''; fi
echo "$stamp" >"$jobs/latest.$key"
for earlier in "$jobs/$key".*; do
  [ "$earlier" != "$job" ] || continue
  mv "$earlier" "$earlier-ended" 2>/dev/null || continue
  if read -r group birth 2>/dev/null <"$earlier-ended/group" &&
    [ "$(echo $(born "$group"))" = "$birth" ]; then
    [ -e "$earlier-ended/pipe" ] || await_group "$group" 50
    end_group "$group"
  fi
  rm -rf "$earlier-ended"
done

said=$({
  cat "$job"/piece.* >"$job/all" && [ $(wc -c <"$job/all") -eq "$total_bytes" ] &&
    head -c "$script_bytes" "$job/all" >"$job/script" &&
    tail -c +$((script_bytes + 1)) "$job/all" >"$job/stdin" && rm -f "$job/all" "$job"/piece.*
} 2>&1) || { [ -d "$job" ] && [ "$said" ] && give_up refused "$said"; give_up lost ''; }

held= group= watch=
trap '[ -z "$group" ] || end_group "$group"
  kill $beat $watch; rm -rf "$job" ${held:+"$held"}; exit 1' HUP TERM INT
[ -z "$lock" ] || take_lock "$lock" $$ "$token" || give_up refused "Cannot take a lock in $locks."

out=$job/stdout err=$job/stderr
if [ "$tail_bytes" ]; then
  out=$job/pipe err=$job/pipe
  mkfifo "$out" && : >"$job/stderr"
  # `tail` prints only at the end of its input, which ending `cat` can force.
  { { sh -c 'echo $$ >"$1/cat"; exec cat "$1/pipe"' sh "$job" | tee /dev/fd/3 |
        tail -c $((2 * end_bytes + tail_bytes)) >"$job/ending"
    } 3>&1 | { head -c $((end_bytes + 1)) >"$job/beginning"; cat >/dev/null; }
    : >"$job/drained"; } 2>/dev/null &
fi

# Job control gives the script a process group. Ignoring TTIN makes a prompt on the terminal fail at once.
set -m
sh -c '
  trap "" TTIN TTOU
  echo $$ $(TZ=UTC LC_ALL=C ps -o lstart= -p $$) >"$1/group" && [ -d "$1" ] && exec sh "$1/script"
' sh "$job" <"$job/stdin" >"$out" 2>>"$err" &
group=$!
set +m
(
  while [ $((seconds -= 1)) -ge 0 ]; do sleep 1; done
  : >"$job/late"
  end_group "$group"
) 2>/dev/null &
watch=$!
wait "$group" 2>/dev/null
code=$? late=0
if [ -e "$job/late" ]; then late=1; wait "$watch"; else kill "$watch"; fi 2>/dev/null
kill -s KILL -- "-$group" 2>/dev/null
group= watch=
[ -z "$held" ] || rm -f "$held"

tries=0
while [ "$tail_bytes" ] && [ -d "$job" ] && [ ! -e "$job/drained" ] && [ $((tries += 1)) -le 200 ]; do
  [ $tries != 20 ] || kill "$(cat "$job/cat")"
  pause 0.05
done 2>/dev/null
[ -d "$job" ] || give_up lost ''
[ -z "$tail_bytes" ] || said=$({
  if [ "$end_bytes" = 0 ] || [ "$code$late" = 00 ]; then
    tail -c "$tail_bytes" "$job/ending"
  elif [ $(wc -c <"$job/ending") -gt $((2 * end_bytes)) ]; then
    cat "$job/beginning" && tail -c "$end_bytes" "$job/ending"
  else
    cat "$job/ending"
  fi
} 2>&1 >"$job/stdout") || give_up refused "$said"
said=$({ cat "$job/stdout" && tail -c 8192 "$job/stderr"; } 2>&1 >"$job/reply") || give_up refused "$said"
size=$(($(wc -c <"$job/reply")))
hush
head -c "$length" "$job/reply" | frame "ran,$code,$late,$(($(wc -c <"$job/stdout"))),$size"
[ "$size" -gt "$length" ] || rm -rf "$job"
linger
"""
)
