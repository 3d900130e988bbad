"""What an edit of a task's field does in mid-run, and which helper jobs inherit it."""

from msgspec.structs import replace

from segue.actors.plan.model import TASK_FIELDS, Task


def test_every_field_of_a_task_has_a_rule():
    assert set(TASK_FIELDS) == set(Task.__struct_fields__)


def test_a_reviewer_inherits_the_objective_and_not_the_authors_model():
    task = Task(
        "a", "Add it.", "claude", 3, 60_000, acceptance=("It works.",), model="large", files=("src/**",)
    )

    assert task.inherited_by("review") == replace(task, model=None, files=())
