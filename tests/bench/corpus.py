"""The real programs that are measured, with the peers' recorded figures and the targets for each."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.bench.units import MB

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "shoal"
CORPUS = CACHE / "corpus"
SERIES = "exe-series"
RECORDED_PEERS = "desync 1.0.4, longtail 0.4.4 and HDiffPatch 4.12 (hdiffz)"


@dataclass(frozen=True)
class Recorded:
    """A peer's downloads in MB, from an earlier run. Unlike times, they carry over to any machine."""

    install_mb: float
    update_mb: float


@dataclass(frozen=True)
class Pair:
    name: str
    desync: Recorded
    longtail: Recorded
    hdiffz_mb: float
    hdiffz_cpu_seconds: float
    update_target_mb: float
    install_share_of_longtail: float = 1
    hdiffz_options: str = "-m-6 -SD -c-zstd-21-24"

    @property
    def old(self) -> Path:
        return CORPUS / self.name / "v1"

    @property
    def new(self) -> Path:
        return CORPUS / self.name / "v2"

    @property
    def install_target(self) -> float:
        return self.longtail.install_mb * self.install_share_of_longtail * MB


PAIRS = (
    Pair("exe", Recorded(38.0, 34.5), Recorded(34.7, 30.8), hdiffz_mb=1.38, hdiffz_cpu_seconds=9.2,
         update_target_mb=0.69, install_share_of_longtail=0.95),
    Pair("scripts", Recorded(16.9, 10.9), Recorded(14.8, 7.8), hdiffz_mb=1.19, hdiffz_cpu_seconds=2.7,
         update_target_mb=1.15, install_share_of_longtail=0.95),
    Pair("stk", Recorded(652, 77.6), Recorded(634.6, 21.2), hdiffz_mb=4.03, hdiffz_cpu_seconds=9.3,
         update_target_mb=3.6),
    Pair("wz", Recorded(161.4, 173.5), Recorded(156.4, 161.7), hdiffz_mb=146.6, hdiffz_cpu_seconds=178,
         update_target_mb=146),
    # hdiffz streams here, because its other mode needs about nine times the old size in memory.
    Pair("0ad", Recorded(1849, 1579), Recorded(1696, 1342), hdiffz_mb=990, hdiffz_cpu_seconds=90,
         update_target_mb=950, hdiffz_options="-s-64 -c-zstd-9-24"),
)


def fetch(name: str) -> Path:
    """The folder that holds v1, v2 and so on. They are downloaded once."""
    subprocess.run([Path(__file__).with_name("fetch-corpus"), "--into", CORPUS, name], check=True)
    return CORPUS / name
