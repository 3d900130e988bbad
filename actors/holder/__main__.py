"""Run in the holder's folder, by the script that a launch writes there."""

import asyncio
import contextlib
import fcntl
import logging
import os
import termios

from .holder import Holder


def _leave_the_keyboard() -> None:
    """An attached person's Ctrl-C does not reach the agent. Nor can the agent open the terminal."""
    with contextlib.suppress(OSError, termios.error):
        modes = termios.tcgetattr(0)
        modes[3] &= ~(termios.ECHO | termios.ISIG)
        modes[0] &= ~termios.IXON
        termios.tcsetattr(0, termios.TCSANOW, modes)
        fcntl.ioctl(0, termios.TIOCNOTTY)


async def _main() -> None:
    await Holder().run()
    os._exit(0)  # Or each call that the agent never answered would print a traceback.


logging.disable()
_leave_the_keyboard()
asyncio.run(_main())
