"""Live actors keep states of their own, beside the ledger's. The two must never come apart."""

from copy import deepcopy

import pytest

from segue.actors.engine.ledger import Ledger
from segue.actors.engine.summary import summarize
from segue.actors.engine.system import Behaviours, Delivery
from segue.actors.trace.codec import Decoder
from segue.simulator.sweep.sweep import Brief
from segue.simulator.sweep.trial import Trial


@pytest.mark.parametrize("seed", range(4))
def test_actors_that_start_from_a_copy_of_the_fold_decide_as_one_thread_does(seed):
    trial = Trial(Brief().scenario(seed))
    trial.run()
    header, lines = trial.driver.header, bytes(trial.driver.disk).splitlines(keepends=True)[1:]
    ledger, behaviours, states = Ledger(header), Behaviours(header.environment), {}

    for recorded in Decoder("the trace").steps(lines):
        actor, delivery = recorded.actor, Delivery(recorded.actor, recorded.message, recorded.cause)
        if actor not in states or recorded.seq % 7 == 0:
            states[actor] = deepcopy(ledger.state_of(actor))
        states[actor], step = behaviours.step(states[actor], delivery, recorded.seq, recorded.t, recorded.at)
        ledger.fold(step)
        assert step == recorded

    assert summarize(ledger, None, live=True) == trial.driver.summary
