"""A pair published sealed, beside the same pair plain."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from tests.bench.folders import require_equal, warm
from tests.bench.origin import Download, serve
from tests.bench.published import Published
from tests.bench.race import Contender, race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import count_text, size_text, time_text
from tests.bench.workspace import Cost

WAITING = 9


def sealed_beside_plain(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    secret = ("--secret", str(work.new_path()))
    work.shoal("secret", secret[1])

    def row(what: str, sealed: str, plain: str) -> Row:
        return Row(Table.SEALED, pair.name, what, sealed, beside=f"plain {plain}")

    def timed(what: str, sealed: Contender, plain: Contender) -> Row:
        return row(f"{what}, {runs_text()}", *map(time_text, race(work, sealed, plain)))

    def unlock(locked: Path, copy: Path, version: int) -> None:
        shutil.copytree(locked, copy, copy_function=os.link)
        work.shoal("unlock", copy, str(version), "--key", work.key, *secret)

    warm(pair.old)
    yield timed("publish v1, `--effort fast`",
                lambda repository: work.publish(pair.old, repository, 1, "--effort", "fast", *secret),
                lambda repository: work.publish(pair.old, repository, 1, "--effort", "fast"))

    with work.scratch() as folder, serve(work, folder) as sealed, serve(work, published.first.path) as plain:
        locked_1, open_1, locked_2, open_2 = (folder / name for name in ("1", "1-open", "2", "2-open"))
        work.publish(pair.old, locked_1, 1, *secret)
        unlock(locked_1, open_1, 1)
        shutil.copytree(open_1, locked_2, copy_function=os.link)
        warm(pair.new)
        patching = work.publish(pair.new, locked_2, 2, *secret)
        unlock(locked_2, open_2, 2)
        yield row("publish v2 with its patch, CPU", time_text(patching.cpu_seconds),
                  time_text(published.second.cost.cpu_seconds))
        warm(open_2)
        warm(published.second.path)
        last: dict[str, Download] = {}
        preloaded: dict[str, int] = {}

        def noted(name: str, download: Download) -> Cost:
            last[name] = download
            return download.cost

        def install_plain(game: Path) -> Cost:
            plain.offer(published.first.path)
            return noted("plain install", plain.install(game, pair.old))

        def install_sealed(game: Path) -> Cost:
            sealed.offer(open_1)
            return noted("install", sealed.install(game, pair.old))

        def update_plain(game: Path) -> Cost:
            install_plain(game)
            plain.offer(published.second.path)
            return noted("plain update", plain.update(game, pair.new))

        def update_sealed(game: Path) -> Cost:
            install_sealed(game)
            sealed.offer(open_2)
            return noted("update", sealed.update(game, pair.new))

        def unlock_install(game: Path) -> Cost:
            sealed.offer(locked_1)
            command = ("install", sealed.url, game, "--trust", work.public_key)
            preloaded["install"] = work.program.run(*command, expect=WAITING).json["bytes"]["origin"]
            sealed.offer(open_1)
            return noted("unlock install", sealed.update(game, pair.old))

        def unlock_update(game: Path) -> Cost:
            install_sealed(game)
            sealed.offer(locked_2)
            preloaded["update"] = sealed.run("update", game).size
            require_equal(pair.old, game)
            sealed.offer(open_2)
            return noted("unlock update", sealed.update(game, pair.new))

        for job, contenders in (("install", (install_plain, install_sealed, unlock_install)),
                                ("update", (update_plain, update_sealed, unlock_update))):
            plain_time, sealed_time, unlock_time = map(time_text, race(work, *contenders))
            plain_size = size_text(last[f"plain {job}"].size)
            yield row(f"{job}, {runs_text()}", sealed_time, plain_time)
            yield row(f"{job}, download", size_text(last[job].size), plain_size)
            yield row(f"{job}, preload", size_text(preloaded[job]), plain_size)
            yield row(f"{job} from the preload, {runs_text()}", unlock_time, plain_time)
            at_launch = last[f"unlock {job}"]
            yield at_most(Table.SEALED, pair.name, "its requests: the channel and the next key set",
                          at_launch.requests, 2, count_text, f"for {size_text(at_launch.size)}")
