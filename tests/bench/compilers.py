"""Point releases from other compilers than the corpus has, to show that the gains come from the method."""

import shutil
from collections.abc import Iterator

from tests.bench import corpus
from tests.bench.origin import serve
from tests.bench.report import Row, Table
from tests.bench.units import size_text
from tests.bench.workspace import Workspace

PROGRAMS = {"go-elf": "esbuild for Linux", "go-pe": "esbuild for Windows", "rust-elf": "Rollup for Linux"}


def other_compilers(work: Workspace) -> Iterator[Row]:
    for name, program in PROGRAMS.items():
        old, new = sorted(corpus.fetch(name).glob("v?"))
        with work.scratch() as repository, work.scratch() as game, work.scratch() as folder:
            work.publish(old, repository, 1)
            with serve(work, repository) as origin:
                origin.install(game, old)
                work.publish(new, repository, 2)
                size = origin.update(game, new).size
            beside = ""
            if shutil.which("hdiffz"):
                folder.mkdir()
                work.peer("hdiffz", *corpus.Pair.hdiffz_options.split(), f"{old}/", f"{new}/", folder / "p")
                beside = f"hdiffz in this run: {size_text((folder / 'p').stat().st_size)}"
        yield Row(Table.UPDATE_DOWNLOAD, name, program, size_text(size), beside=beside)
