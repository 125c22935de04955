"""The unit tests, and those of tests/e2e that need nothing of Linux."""

import subprocess

import pytest

from tests.e2e.test_export import *  # noqa: F401,F403
from tests.e2e.test_network_faults import *  # noqa: F401,F403
from tests.e2e.test_node_cache import *  # noqa: F401,F403
from tests.e2e.test_node_clients import *  # noqa: F401,F403
from tests.e2e.test_patches import *  # noqa: F401,F403
from tests.e2e.test_player_files import *  # noqa: F401,F403
from tests.e2e.test_story import *  # noqa: F401,F403
from tests.e2e.test_versions import *  # noqa: F401,F403
from tests.harness.wine import BUILD


@pytest.mark.parametrize("program", ["shoal_tests.exe", "shoal_c_tests.exe"])
def test_the_unit_tests(program, wine):
    subprocess.run([*wine.launcher, BUILD / "bin" / program], check=True)
