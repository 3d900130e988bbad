"""`segue inbox`."""

import msgspec

from ...actors.engine.summary import open_questions
from ...actors.store.runs import find_trace, is_live, own_folder
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunArgument, RunOption
from ..output import notice, show, show_json
from ..views.status.next_steps import resume_line
from ..views.status.printing import note_shown
from ..views.status.questions import commands_for, question_text


def inbox(run: RunArgument = None, named: RunOption = None, json: Json = False) -> None:
    """List the open questions, each with its evidence and the command that answers it."""
    trace = find_trace(run or named)
    ledger = TraceReader(trace).fold()
    name, folder = ledger.header.environment.run, own_folder(trace, ledger.header.environment)
    questions = open_questions(ledger)
    if json:
        commands = [commands_for(each, questions, name) for each in questions]
        pairs = zip(questions, commands, strict=True)
        show_json([{**msgspec.structs.asdict(each), "run": name, "commands": ways} for each, ways in pairs])
    else:
        texts = [question_text(each, questions, name, evidence=True) for each in questions]
        show("\n\n".join(texts) or f"Run {name} has no open question.")
    note_shown(folder, questions)
    if folder and ledger.overview.ending is None and not is_live(trace):
        notice(f"\nNo process is driving the run. Answers are kept, and `{resume_line(name)}` goes on.")
