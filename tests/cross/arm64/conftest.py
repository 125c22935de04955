"""The fixtures of tests/e2e. `./dev arm64` runs these tests."""

from tests.e2e.conftest import *  # noqa: F401,F403
