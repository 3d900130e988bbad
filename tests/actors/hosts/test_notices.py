from segue.actors.protocol.effects import Operate
from segue.actors.protocol.repository import Run
from support.stories import Story


def notices(story):
    calls = (each.operation for step in story.steps for each in step.effects if isinstance(each, Operate))
    return [call.env for call in calls if isinstance(call, Run) and call.command == "ring"]


def test_a_question_comes_whole_with_the_command_that_answers():
    story = Story("a", notify="ring", inject=[("blocked", "a")]).run()

    (told,), (asked,) = notices(story), story.summary.questions
    answer = f"segue answer a 'your answer' --run {story.summary.run}"
    assert (told["SEGUE_TASK"], told["SEGUE_QUESTION"], told["SEGUE_COMMAND"]) == ("a", asked.id, answer)
    assert asked.evidence
    assert all(part in told["SEGUE_MESSAGE"] for part in (asked.text, asked.evidence, answer))


def test_a_budget_has_the_same_variables():
    story = Story({"id": "a", "budget": {"tokens": 1}}, notify="ring", inject=[("runaway", "a")]).run()

    (told,) = notices(story)
    assert (told["SEGUE_EVENT"], told["SEGUE_TASK"], told["SEGUE_QUESTION"]) == ("question", "a", "q1")
    assert "resume" in told["SEGUE_MESSAGE"]


def test_each_warning_is_told_once():
    story = Story("a", notify="ring", inject=[("stray-commit", "a")]).run()

    (warning,) = story.summary.warnings
    told, ended = notices(story)
    assert (told["SEGUE_EVENT"], told["SEGUE_TASK"], ended["SEGUE_EVENT"]) == ("warning", "a", "ended")
    assert warning.text in told["SEGUE_MESSAGE"]
    assert told.keys() == ended.keys()
