import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support", "tests.batch.oracle")

# Generate the same examples in every run, regardless of the machine's speed.
settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "thorough", settings.get_profile("repeatable"), derandomize=False, max_examples=2000
)
settings.register_profile("quick", settings.get_profile("repeatable"), max_examples=32)  # For slow builds.
settings.load_profile("repeatable")
