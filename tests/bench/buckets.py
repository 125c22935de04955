"""Publishing to a bucket, beside publishing to a folder and then uploading that."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.bench.folders import file_sizes, warm
from tests.bench.published import Published
from tests.bench.race import race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import time_text
from tests.bench.workspace import Cost
from tests.harness.seaweed import PRIVATE_BUCKET, Seaweed

SHARE_OF_PUBLISH_AND_UPLOAD = 1.3


def bucket_publish(published: Published) -> Iterator[Row]:
    warm(published.pair.old)
    for effort in ("default", "fast"):
        direct, in_two_steps = _race(published, "--effort", effort)
        what = f"to SeaweedFS, `--effort {effort}`, {runs_text()}"
        beside = f"{direct / in_two_steps:.2f}x a local publish and curl's upload, {time_text(in_two_steps)}"
        yield at_most(Table.PUBLISH_TIME, published.pair.name, what, direct,
                      in_two_steps * SHARE_OF_PUBLISH_AND_UPLOAD, time_text, beside)


def _race(published: Published, *options: str) -> list[float]:
    work, build = published.work, published.pair.old
    with Seaweed(work.new_path()) as store:
        account = ["env", *(f"{name}={value}" for name, value in store.environment.items())]

        def publish_there(unused: Path) -> Cost:
            address = f"s3://{PRIVATE_BUCKET}/{unused.name}"
            required = ("--key", work.key, "--version", "1")
            cost = work.shoal("publish", build, address, *required, *options, wrapper=account)
            work.shoal("check", address, wrapper=account)
            return cost

        def publish_and_upload(folder: Path) -> Cost:
            cost = work.publish(build, folder, 1, *options)
            files = map(Path, file_sizes(folder))
            upload = work.peer(*store.upload(folder, files, f"{PRIVATE_BUCKET}/{folder.name}"))
            return replace(cost, seconds=cost.seconds + upload.seconds)

        return race(work, publish_there, publish_and_upload)
