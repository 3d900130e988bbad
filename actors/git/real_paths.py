"""Finds where paths in a checkout really lead, through links and globs."""

from shlex import quote

from ..protocol.repository import ANYWHERE, FindRealPaths, PathQuery, RealPaths
from .workdir import Workdir, records

_MATCHES_MAX = 500

_WORDS = f"""
real() (
  path=$1 rest= hops=0
  until [ -d "$path" ]; do
    if [ -L "$path" ]; then
      [ $((hops += 1)) -le 40 ] || {{ printf '{ANYWHERE}\\000'; exit; }}
      target=$(readlink "$path")
      case $target in /*) path=$target ;; *) path=${{path%/*}}/$target ;; esac
    else
      rest=/${{path##*/}}$rest path=${{path%/*}}
      path=${{path:-/}}
    fi
  done
  root=$PWD
  cd -P -- "$path" || {{ printf '{ANYWHERE}\\000'; exit; }}
  path=${{PWD%/}}$rest
  case $path/ in "$root"/*) path=.${{path#"$root"}} ;; esac
  printf '%s\\000' "${{path:-/.}}"
)
has_link() {{
  above=$1
  while [ "$above" != . ]; do [ ! -L "$above" ] || return 0; above=${{above%/*}}; done
  return 1
}}
one() {{
  if has_link "$1"; then real "$1"; fi
  if [ -n "$deep" ] && [ -d "$1" ]; then
    find -L "$1" -exec sh -c 'for each; do [ ! -L "$each" ] || printf "%s\\n" "$each"; done' sh {{}} + \\
      2>/dev/null |
      head -n {_MATCHES_MAX + 1} | while IFS= read -r link; do real "$link"; done
  fi
}}
matches() {{
  count=0 IFS=
  for match in $1; do
    [ $((count += 1)) -le {_MATCHES_MAX + 1} ] || break
    if [ "$match" != "$1" ]; then printf '%s\\000' "$match"; fi
    one "$match"
  done
  unset IFS
}}
"""


def find(workdir: Workdir, operation: FindRealPaths) -> RealPaths:
    lines = map(_line, operation.queries)
    found: dict[str, tuple[str, ...]] = {}
    for query, part in zip(operation.queries, workdir.parts(_WORDS + "\npart\n".join(lines)), strict=True):
        paths = [path.removeprefix("./") for path in records(part)]
        if len(paths) > _MATCHES_MAX:
            paths = [ANYWHERE]
        if paths:
            found[query.path] = (*found.get(query.path, ()), *paths)
    return RealPaths(found)


def _line(query: PathQuery) -> str:
    look_up = "matches" if query.is_glob else "one"
    return f"deep={'1' * query.follows_links}; {look_up} {quote(f'./{query.path}')}"
