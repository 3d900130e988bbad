"""A mess is refused in words that name its `allow`, and with that the same work completes."""

import re
import tomllib

from support.project import tasks_of

MESS = (
    "git rm -q first.txt; ln -s /opt/rates.py rates.py; "
    "printf '%s ours\\n=======\\n%s theirs\\n' '<<<<<<<' '>>>>>>>' >'[id].yaml'"
)


def test_a_refusal_names_what_would_allow_it(project):
    project.script({"messy": MESS})
    tasks = ["first", {"id": "second", "after": "first"}]
    messy = {"id": "messy", "after": "second", "attempts": 1}

    reason = tasks_of(project.run(*tasks, messy, exit=1))["messy"]["reason"]

    allowed = tomllib.loads(re.search("`(allow = .*)`", reason)[1])
    assert reason.startswith("The work adds conflict markers to [id].yaml. There are 2 more.")
    assert list(allowed["allow"]) == ["conflict_markers", "outside_links", "reverts"]
    result = project.json("resume", "--no-wait", "--plan", project.plan(*tasks, messy | allowed))
    assert (result["state"], result["warnings"]) == ("completed", [])
