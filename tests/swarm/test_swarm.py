import shutil

import pytest

from swarm.acts import ACTS, KILLS
from swarm.fixes import FIXES, segue_without, sources, undone
from swarm.habits import HABITS
from swarm.scenario import SHAPES, draw
from swarm.trial import try_seed

needs_tmux = pytest.mark.skipif(shutil.which("tmux") is None, reason="needs tmux")


@needs_tmux
@pytest.mark.parametrize("seed", [11, 130, 142])
def test_a_seed_passes(seed):
    verdict = try_seed(seed)

    assert not verdict.violations, str(verdict)
    assert "task completed" in verdict.happened


@pytest.mark.slow
@needs_tmux
def test_a_seed_fails_without_a_fix_and_says_how_to_repeat_it(tmp_path):
    fix = FIXES["moved-branch"]

    said = str(try_seed(fix.seed, segue_without(fix, tmp_path)))

    assert fix.verdict in said
    assert f"python tests/swarm/run.py {fix.seed} --keep" in said


def test_each_fix_can_still_be_undone_and_its_seed_still_draws_its_trouble():
    texts = sources()
    for name, fix in FIXES.items():
        for path, text in undone(fix, texts).items():
            compile(text, str(path), "exec")
        assert fix.trouble in draw(fix.seed).troubles, name


def test_the_first_300_seeds_draw_every_trouble():
    drawn = {trouble for seed in range(300) for trouble in draw(seed).troubles}

    assert drawn == {*SHAPES, *HABITS, *ACTS, *KILLS, "kill-clean"}
