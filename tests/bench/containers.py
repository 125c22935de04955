"""Updates of compressed files: real Unity bundles, and a pair's files in an archive and in a bundle."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.bench.folders import require_equal
from tests.bench.origin import Download, serve
from tests.bench.published import Published
from tests.bench.report import Row, Table, at_most
from tests.bench.story import UPDATE_MEMORY, memory_row
from tests.bench.units import size_text, time_text
from tests.bench.workspace import Cost, Workspace
from tests.harness.containers import write_bundle, write_zip

BUNDLES_VARIABLE = "SHOAL_BENCH_BUNDLES"
BUNDLE_TARGETS = {"colorwheel": 10_000}
USUAL_BUNDLE_TARGET = 8_000
SHARE_OF_LOOSE = 1.25


@dataclass(frozen=True)
class Step:
    publish: Cost
    update: Download

    def text(self) -> str:
        whole = size_text(self.publish.json["update"]["without_patches"])
        publish, update = time_text(self.publish.cpu_seconds), time_text(self.update.cost.cpu_seconds)
        return f"{whole} without patches; CPU: publish {publish}, update {update}"


def _steps(work: Workspace, builds: list[Path]) -> Iterator[Step]:
    with work.scratch() as repository, work.scratch() as game:
        work.publish(builds[0], repository, 1)
        with serve(work, repository) as origin:
            origin.install(game, builds[0])
            for version, build in enumerate(builds[1:], 2):
                publish = work.publish(build, repository, version)
                update = origin.run("update", game, "--prefer", "bytes")
                require_equal(build, game)
                yield Step(publish, update)


def _hdiffz_text(work: Workspace, options: str, old: Path, new: Path) -> str:
    if shutil.which("hdiffz") is None:
        return ""
    with work.scratch() as folder:
        folder.mkdir()
        work.peer("hdiffz", *options.split(), f"{old}/", f"{new}/", folder / "patch")
        return f"; hdiffz {size_text((folder / 'patch').stat().st_size)}"


def real_bundles(work: Workspace) -> Iterator[Row]:
    if not os.environ.get(BUNDLES_VARIABLE):
        yield Row(Table.UPDATE_DOWNLOAD, "Unity bundles", "an update", "not run",
                  beside=f"set {BUNDLES_VARIABLE} to a folder of NAME/v1, NAME/v2 and so on")
        return
    for first in sorted(Path(os.environ[BUNDLES_VARIABLE]).resolve().glob("*/v1")):
        name = first.parent.name
        builds = sorted(first.parent.glob("v[0-9]*"), key=lambda build: int(build.name[1:]))
        target = BUNDLE_TARGETS.get(name, USUAL_BUNDLE_TARGET)
        for number, step in enumerate(_steps(work, builds), 1):
            yield at_most(Table.UPDATE_DOWNLOAD, name, f"an LZMA bundle, v{number} to v{number + 1}",
                          step.update.size, target, size_text, step.text())


def packed_pair(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    [loose] = _steps(work, [pair.old, pair.new])
    packers: dict[str, Callable[[Path, Path, int], None]] = {
        "zipped with zlib": lambda folder, file, number: write_zip(folder, file, 2020 + number),
        "in a bundle of LZ4HC blocks": lambda folder, file, _: write_bundle(folder, file),
    }
    for what, pack in packers.items():
        with work.scratch() as old, work.scratch() as new:
            pack(pair.old, old / "data", 1)
            pack(pair.new, new / "data", 2)
            [step] = _steps(work, [old, new])
            peer = _hdiffz_text(work, pair.hdiffz_options, old, new)
        beside = f"loose files {size_text(loose.update.size)}; {step.text()}{peer}"
        yield at_most(Table.UPDATE_DOWNLOAD, pair.name, what, step.update.size,
                      loose.update.size * SHARE_OF_LOOSE, size_text, beside)
        yield memory_row(pair.name, f"update, {what}", step.update.cost, UPDATE_MEMORY)
