"""The scripts that run, read, type into and close one tmux session. As files, they keep each step short."""

from shlex import join, quote

from ..screens.programs import PROGRAMS

SCREEN_END = "\x1e"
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
if {{ read -r pid <pid && awaits_input "$pid"; }} 2>/dev/null; then echo reading; else echo; fi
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
# Process ids are used again, so an agent is known by its id and its time of birth together.
BIRTH = """\
birth() {
  if [ -e /proc/self/stat ]; then
    ticks=$(sed 's/.*) //' "/proc/$1/stat" | cut -d' ' -f20) && [ -n "$ticks" ] &&
      echo "$ticks" $(cat /proc/sys/kernel/random/boot_id)
  else echo $(LC_ALL=C TZ=UTC0 ps -o lstart= -p "$1"); fi 2>/dev/null
}
"""
# No agent may live on beside its successor: not one that ignores the hang-up, nor one that tmux has lost.
_CLOSE = f"""\
{BIRTH}status=0
if pane=$(tmux list-panes -t "=$name:" -F '#{{pane_dead}} #{{pane_pid}}'); then
  tmux kill-session -t "=$name:" || exit
  case $pane in 0\\ *) group=${{pane#0 }} ;; *) exit 0 ;; esac
else
  status=$?
  {{ read -r group agent born <process; }} 2>/dev/null || exit "$status"
  [ -n "$born" ] && [ "$(birth "$agent")" = "$born" ] || exit "$status"
  kill -HUP "-$group" 2>/dev/null
fi
for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "-$group" 2>/dev/null || exit "$status"; sleep 0.1; done
kill -9 "-$group" 2>/dev/null
exit "$status"
"""


def terminal_scripts(tmux: str, socket: str, name: str, folder: str, like: str | None) -> dict[str, str]:
    """Each script's path and text. `like` is the built-in program that runs there, if any."""
    paste_delay_ms = PROGRAMS[like].paste_delay_ms if like else _PLAIN_PASTE_DELAY_MS
    opening = (
        f'tmux() {{ command {join((tmux, "-S", socket, "-u"))} "$@"; }}\n'
        f"name={quote(name)} delay={paste_delay_ms / 1000}\n"
        f"cd {quote(folder)} || exit\n"
    )
    read = (_CAPTURE if like else _CAPTURE_REACHING_BACK) + _AFTER_CAPTURE
    scripts = {"run": _RUN, "read": read, "type": _TYPE, "press": _PRESS, "close": _CLOSE}
    return {f"{folder}/{file}": opening + text for file, text in scripts.items()}
