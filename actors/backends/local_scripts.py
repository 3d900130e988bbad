"""The scripts that run, read, type into and close one tmux session. As files, they keep each step short."""

from shlex import join, quote

SCREEN_END = "\x1e"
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
# On Linux, a process that is blocked in read(0) is waiting for input: system call 0 on x86, and 63 on ARM.
_READ = f"""\
tmux display-message -p -t "=$name:" '#{{session_name}} #{{pane_dead}} #{{pane_width}}' \\; \
capture-pane -p -J -t "=$name:" -S "$1" || exit
printf '\\036'
{{ read -r pid <pid && read -r call fd _ <"/proc/$pid/syscall"; }} 2>/dev/null
case "$call $fd" in '0 0x0' | '63 0x0') echo reading ;; *) echo ;; esac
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
# A program that ignores the hang-up must not live on beside its successor.
_CLOSE = """\
pane=$(tmux list-panes -t "=$name:" -F '#{pane_dead} #{pane_pid}') || exit
tmux kill-session -t "=$name:" || exit
case $pane in 0\\ *) ;; *) exit 0 ;; esac
for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "-${pane#0 }" 2>/dev/null || exit 0; sleep 0.1; done
kill -9 "-${pane#0 }" 2>/dev/null || :
"""


def terminal_scripts(tmux: str, socket: str, name: str, folder: str, paste_delay_ms: int) -> dict[str, str]:
    """Each script's path and text."""
    opening = (
        f'tmux() {{ command {join((tmux, "-S", socket, "-u"))} "$@"; }}\n'
        f"name={quote(name)} delay={paste_delay_ms / 1000}\n"
        f"cd {quote(folder)} || exit\n"
    )
    scripts = {"run": _RUN, "read": _READ, "type": _TYPE, "press": _PRESS, "close": _CLOSE}
    return {f"{folder}/{file}": opening + text for file, text in scripts.items()}
