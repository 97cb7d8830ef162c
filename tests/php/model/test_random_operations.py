"""Live children and references match an eager-copy model."""

import pytest

from tests.php.model.eager_copy_model import ModelRunner


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_random_operations_match_eager_copy_model(first_seed):
    for seed in range(first_seed, first_seed + 100):
        ModelRunner(seed).run_steps(100)
