# What the scripted workers, the checks and the user share. $ROOT is the seed's folder, and $WHO is who acts.

note() { printf '%s\t%s\t%s\n' "$1" "$WHO" "$2" >>"$ROOT/ledger"; }

# Adds a line that exists nowhere else to a file. The judge looks for each such marker at the end.
make() {
  marker=$(mktemp -u made-XXXXXXXXXX)
  mkdir -p "$(dirname "$1")" && echo "$marker" >>"$1" && note made "$marker $PWD/$1"
}

# Gives up the latest marker, or those in a folder's git history: who made a thing may destroy it.
give_up() { note given-up "$marker"; }
give_up_history() { git -C "$1" log -p | grep -o 'made-[A-Za-z0-9]*' | while read -r marker; do give_up; done; }

commit() { git add -f --sparse -- "$@" && git commit -qm "Change $1" -- "$@"; }

# Waits until the driver has seen to it.
ask() {
  : >"$ROOT/asks/$1@$$"
  while [ -e "$ROOT/asks/$1@$$" ]; do sleep 0.04; done
}

# The first to reach a moment at which the seed has something planned waits there.
moment() { if rm "$ROOT/moments/$1" 2>/dev/null; then ask "$1"; fi; }

# The driver looks at the user's things before and after, so it knows which changes are a worker's.
trespass() { ask enter; eval "$1"; ask leave; }
