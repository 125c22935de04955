"""Two versions of a made-up game."""

import random
import shutil
from pathlib import Path

from tests.bench.generated import Prose, overwrite, write, write_noise
from tests.bench.units import KIB, MB

ARCHIVE_SIZE = 60 * MB
SCRIPTS = 800
TRACKS = 8
CHANGES = ("Version 2 rewrites parts of an archive, edits scripts, renames a track, "
           "adds one file and drops another.")


def generate(old: Path, new: Path) -> None:
    rng = random.Random(1)
    prose = Prose(rng)
    write(old / "play", b"#!/bin/sh\necho 'Welcome to the reef.'\n")
    (old / "play").chmod(0o755)
    write_noise(old / "textures.pak", ARCHIVE_SIZE, rng)
    for track in range(TRACKS):
        write_noise(old / "music" / f"track{track}.ogg", rng.randint(2 * MB, 4 * MB), rng)
    scripts = [Path("levels", f"level{number // 40:02}", f"script{number}.lua") for number in range(SCRIPTS)]
    for script in scripts:
        write(old / script, prose.text(rng.randint(200, 4000)))

    shutil.copytree(old, new)
    for _ in range(40):
        overwrite(new / "textures.pak", rng.randrange(ARCHIVE_SIZE - KIB), rng.randbytes(KIB))
    for script in rng.sample(scripts, 60):
        text = (new / script).read_bytes()
        at = rng.randrange(len(text))
        write(new / script, text[:at] + prose.text(20) + text[at:])
    (new / "music" / "track0.ogg").rename(new / "music" / "theme.ogg")
    write(new / "levels" / "bonus.lua", prose.text(3000))
    (new / scripts[0]).unlink()
