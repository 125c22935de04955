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

# These need mounts, links, signals or a shell of Linux, or one machine on two networks.
for name in (
    "test_a_disk_that_is_too_small_is_refused_before_copying",
    "test_a_folder_on_another_mount_stops_an_update_before_any_change",
    "test_a_game_that_outlives_its_launcher_keeps_the_lease",
    "test_a_kill_and_a_damaged_index_lose_no_object",
    "test_a_running_game_keeps_its_release_and_passes_on_its_exit_code",
    "test_an_update_restores_deleted_files_and_fetches_only_those",
    "test_on_a_full_disk_it_serves_and_loses_nothing",
    "test_the_least_recently_used_goes_first_and_the_pinned_never",
    "test_the_node_seeds_what_it_holds",
    "test_one_byte_among_50_000_files_is_16_kib_in_6_requests",  # only slow
):
    del globals()[name]


@pytest.mark.parametrize("program", ["shoal_tests.exe", "shoal_c_tests.exe"])
def test_the_unit_tests(program, wine):
    subprocess.run([*wine.launcher, BUILD / "bin" / program], check=True)
