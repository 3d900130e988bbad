"""Files in a checkout's git directory whose time says when something happened there. They need `find_own`."""

COMMAND_ENDED = '"$own/segue-command-ended"'
"""Empty while a set-up command or a check runs."""
COLLECTED = '"$own/segue-collected"'
"""The work was last committed, and its checks were about to run."""
PREPARED = '"$own/segue-prepared"'
"""Set-up was over, and no agent had come yet."""
PREPARING = '"$own/segue-preparing"'
"""There from a checkout's first provisioning until its first agent's files are written."""
SET_UP_AT = '"$own/segue-set-up-at"'
"""It holds the commit at which set-up first ran here."""

BEGIN_PREPARING = f'[ -e "$own/segue-ledger" ] || : >{PREPARING}\n'
