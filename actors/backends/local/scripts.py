"""The scripts that run, read, type into and close one tmux session. As files, they keep each step short."""

from shlex import join, quote

from ...agents.launch import SESSION_FILE
from ...agents.programs import PROGRAMS

SCREEN_END = "\x1e"
PROMPT_FILE = "SEGUE_PROMPT_FILE"
"""Its value differs for each terminal, so it also marks what an agent has started."""
_PLAIN_PASTE_DELAY_MS = 50
_HOOK_BYTES_MAX = 32_768

# tmux can drop the last output of a process that exits. So the pane's own process outlives the agent, until
# a title that it wrote afterwards has arrived. The trap carries it through a Ctrl-C meant for the agent.
_RUN = """\
trap : INT QUIT
/bin/sh ./start
(umask 077; : >ended)
tries=0
until [ $((tries += 1)) -gt 100 ]; do
  printf '\\033\\\\\\033]2;ended\\007'
  [ "$(tmux display-message -p -t "=$name:" '#{pane_title}')" = ended ] && break
  sleep 0.05
done
"""
_STATUS = """display-message -p -t "=$name:" '#{session_name} #{pane_dead} #{pane_width}'"""
_ROWS = 'capture-pane -p -J -t "=$name:" -S "$1"'
_CAPTURE = f"tmux {_STATUS} \\; {_ROWS} || exit\n"
# Plain output may go on after a report. Once one has scrolled off the screen, every read takes all the rows.
# The status comes with the search, so that a pane is never said to be dead after a search that came too soon.
_CAPTURE_REACHING_BACK = f"""\
tmux {_STATUS} \\; capture-pane -p -t "=$name:" -S - -E -1 2>/dev/null | {{
  read -r status && printf '%s\\n' "$status"
  grep -A4 SUPERSET_WORKER_ | grep -Eiq '(summary|reason)[*_ ]*[:=][* ]*[^<* ]'
}} && set -- -
tmux {_ROWS} || exit
"""
_PROBE = f"""\
session= probed=
{{ [ ! -s probe ] || probed=$(. ./probe); read -r session <{SESSION_FILE}; }} 2>/dev/null
"""
# Linux tells which system call a process is blocked in. It waits for input when that is `read` of descriptor
# 0, or `select` or `pselect` of that one alone with no time limit. The numbers are x86's, then ARM's.
_AFTER_CAPTURE = f"""\
printf '\\036'
awaits_input() {{
  children= call=
  read -r children <"/proc/$1/task/$1/children"
  read -r call first _ _ _ limit _ <"/proc/$1/syscall"
  case "$call $first $limit" in '0 0x0 '* | '23 0x1 0x0' | '270 0x1 0x0' | '63 0x0 '* | '72 0x1 0x0')
    [ "/proc/$1/fd/0" -ef "/proc/$pid/fd/0" ] && return
  esac
  set -- $children
  [ $# = 1 ] && awaits_input "$1"
}}
if {{ read -r pid <pid && awaits_input "$pid"; }} 2>/dev/null; then printf reading; fi
{_PROBE}echo "${{session:+ $session}}"
[ -z "$probed" ] || printf '%s\\n' "$probed"
if [ -s hooks ]; then exec tail -c {_HOOK_BYTES_MAX} hooks; fi
"""
_TYPE = """\
if [ -e ended ]; then echo dead; exit; fi
: >hooks
tmux load-buffer -b "$name" - \\; \
if-shell -F -t "=$name:" '#{pane_dead}' 'display-message -p dead' \
"paste-buffer -d -p -b $name -t =$name:" || exit
sleep "$delay"
tmux send-keys -t "=$name:" Enter
"""
_PRESS = """\
: >hooks
while tmux send-keys -t "=$name:" -- "$1" || exit; shift; [ $# -gt 0 ]; do sleep 0.15; done
"""
# Whether the holder lives is asked first, so that the status of a dead one is its last.
_HOLDER_STATUS = """\
tmux list-panes -t "=$name:" -F '#{pane_dead}'
found=$?
cat status.json 2>/dev/null
exit "$found"
"""
_HOLDER_ORDER = "(umask 077; cat >next) && echo 1<>wake\n"
# Process ids are used again, so an agent is known by its id and its time of birth together.
BIRTH = """\
birth() {
  if [ -e /proc/self/stat ]; then
    ticks=$(sed 's/.*) //' "/proc/$1/stat" | cut -d' ' -f20) && [ -n "$ticks" ] &&
      echo "$ticks" $(cat /proc/sys/kernel/random/boot_id)
  else echo $(LC_ALL=C TZ=UTC0 ps -o lstart= -p "$1"); fi 2>/dev/null
}
"""
# `family ID...` prints those of the processes that live, their descendants, and all in their groups.
_FAMILY = """\
processes() {
  if [ -e /proc/self/stat ]; then cat /proc/[0-9]*/stat | LC_ALL=C sed 's/ (.*) / /'
  else ps -A -o pid= -o stat= -o ppid= -o pgid=; fi 2>/dev/null
}
family() {
  [ $# = 0 ] || processes | awk -v given=" $* " '
    $1 > 1 && $2 !~ /^Z/ { parent[$1] = $3; group[$1] = $4 }
    END { do { grew = 0
      for (p in parent)
        if (!(p in found) && (index(given, " " p " ") || (parent[p] in found) || (group[p] in groups))) {
          found[p] = groups[group[p]] = grew = 1; print p
        }
    } while (grew) }'
}
"""
# No agent may live on beside its successor: not one that ignores the hang-up, nor one that tmux has lost, nor
# the program behind a wrapper that has died. An id on record counts only with its birth or with the mark.
# A server that has lost its socket would stay for good, so it goes with its last agent.
_CLOSE = f"""\
{BIRTH}{_FAMILY}status=0 group= agent= born=
{{ read -r group agent born <process || read -r agent <pid; }} 2>/dev/null
pane=$(tmux list-panes -t "=$name:" -F '#{{pane_dead}} #{{pane_pid}}') || status=$?
case $pane in 0\\ *) set -- "${{pane#0 }}" ;; *) set -- ;; esac
if [ -n "$born" ] && [ "$(birth "$agent")" = "$born" ]; then set -- "$@" "$agent"; fi
for id in $agent $(processes | awk -v group="$group" '$4 == group {{ print $1 }}'); do
  {{ cat "/proc/$id/environ" || ps eww -o command= -p "$id"; }} 2>/dev/null |
    LC_ALL=C grep -aqF "{PROMPT_FILE}=$folder/prompt" && set -- "$@" "$id"
done
set -- $(family "$@")
server=
if [ "$status" = 0 ]; then tmux kill-session -t "=$name:" || exit
else case " $* " in *" $group "*) server=$(processes | awk "\\$1 == $group {{ print \\$3 }}") ;; esac; fi
case $pane in 0\\ *) ;; *) kill -HUP "$@" 2>/dev/null ;; esac
tries=0
while set -- $(family "$@"); [ $# -gt 0 ] && [ $((tries += 1)) -le 50 ]; do
  [ $tries -le 10 ] || kill -9 "$@" 2>/dev/null
  sleep 0.1
done
if [ "$server" ] && (cat "/proc/$server/comm" || ps -o comm= -p "$server") 2>/dev/null | grep -q tmux; then
  processes | awk -v id="$server" '$3 == id && $2 !~ /^Z/ {{ exit 1 }}' && kill "$server"
fi
exit "$status"
"""


def terminal_scripts(tmux: str, socket: str, name: str, folder: str, like: str | None) -> dict[str, str]:
    """Each script's path and text. `like` is the built-in program that runs there, if any."""
    read = (_CAPTURE if like else _CAPTURE_REACHING_BACK) + _AFTER_CAPTURE
    scripts = {"run": _RUN, "read": read, "type": _TYPE, "press": _PRESS, "close": _CLOSE}
    if like:
        scripts["identify"] = f'{_PROBE}echo "$session"\n'
    return _files(scripts, tmux, socket, name, folder, like)


def holder_scripts(tmux: str, socket: str, name: str, folder: str) -> dict[str, str]:
    """Those that the terminal of an ACP agent has as well."""
    return _files({"status": _HOLDER_STATUS, "order": _HOLDER_ORDER}, tmux, socket, name, folder, None)


def _files(
    scripts: dict[str, str], tmux: str, socket: str, name: str, folder: str, like: str | None
) -> dict[str, str]:
    paste_delay_ms = PROGRAMS[like].paste_delay_ms if like else _PLAIN_PASTE_DELAY_MS
    opening = (
        f'tmux() {{ command {join((tmux, "-S", socket, "-u"))} "$@"; }}\n'
        f"name={quote(name)} delay={paste_delay_ms / 1000} folder={quote(folder)}\n"
        'cd "$folder" || exit\n'
    )
    return {f"{folder}/{file}": opening + text for file, text in scripts.items()}
