"""The secrets of the modelled machine, and the ways in which agents and commands show them."""

from random import Random

from ...actors.plan.model import Plan
from .agents.frames import COLS

_NAME_CHARS_MIN = 8
_API_TOKEN = "kq7vx2m9tr4wz8hb3nc6"
_URL_PASSWORD = "p4r@dm7ws2lk9e"
_UNLISTED = "ghp_" + "Zq81Lm4Xv7Rt2Kb9Wn5Hc3Jd6Fs0Yp1Ga8Ue"
"""Known only by its shape."""


class MachineSecrets:
    def __init__(self, plan: Plan) -> None:
        # As a database's password often is the name of the task that sets it up.
        names = (task.id.partition("-")[0] for task in plan.tasks)
        password = next((name for name in names if len(name) >= _NAME_CHARS_MIN), "postgres")
        self.environment = {"SHOP_API_TOKEN": _API_TOKEN, "POSTGRES_PASSWORD": password}
        self.settings_file = f"DATABASE_URL=postgres://shop:{_URL_PASSWORD}@db/shop\n"
        self._assignment = f"POSTGRES_PASSWORD={password}"
        self.never_stored = (_API_TOKEN, _URL_PASSWORD, _UNLISTED, self._assignment)

    def line(self, dice: Random) -> str:
        return dice.choice(
            (
                self._assignment,
                self.settings_file.strip(),
                f"Signing in with {_API_TOKEN} failed",
                f'{{"auth":"{_API_TOKEN}","user":"shop"}}',
                f"remote: {_UNLISTED} has expired",
                # So long that a screen breaks the value.
                "-" * (COLS - dice.randint(5, 20)) + f"/{_API_TOKEN}/",
            )
        )
