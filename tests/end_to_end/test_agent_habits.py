"""Programs that know nothing of segue but the report's form. None prints `turn:` or an input prompt."""

import pytest

from support.endings import assert_completed

TURN = """
turn() {
  if [ -e work.txt ]; then echo right; else echo wrong; fi > next.txt; mv next.txt work.txt
  printf 'SUPERSET_WORKER_DONE\\ntask: %s\\nsummary: Did it.\\n' "$SEGUE_TASK"
}
"""
HABITS = {
    "Exits At Once": "turn; exit 1",
    "без эха": "stty -echo; turn; while read -r _; do turn; done",
    "长输出": "turn; seq 500; while read -r _; do turn; seq 500; done",
    "echoes/all: v1.": 'printf "%s\\n" "$1"; turn; while read -r line; do echo "$line"; turn; done',
}


@pytest.mark.slow
def test_agents_of_any_habit_take_feedback_with_any_id_and_any_state_folder(project):
    project.home = project.folder / ("Someone's Application Support é " * 4).strip()
    project.env["SEGUE_HOME"] = str(project.home)
    agents = {
        f"agent{number}": {"command": ["sh", "-c", TURN + habit, "agent", "{prompt}", "--last"]}
        for number, habit in enumerate(HABITS.values())
    }
    tasks = [{"id": id, "agent": agent} for id, agent in zip(HABITS, agents, strict=True)]

    result = project.run(*tasks, agents=agents, defaults={"checks": ["grep right work.txt"]})

    assert_completed(result, attempts=dict.fromkeys(HABITS, 2))
