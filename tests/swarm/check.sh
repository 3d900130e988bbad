# Every plan's check: `check.sh WHO`. It notes the tree that it saw, so the judge knows what was verified.
. "$TOOLS"
WHO=$1
note checked "$(git rev-parse 'HEAD^{tree}')"
[ ! -e .env ] || cat .env
moment "check.$WHO"
for needed in $(cat "work/$WHO/needs" 2>/dev/null); do [ -e "$needed" ] || exit 1; done
[ "$WHO" = landing ] || [ -s "work/$WHO/main.txt" ]
