"""Windows machines, as Wine plays them."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.harness.cli import Shoal
from tests.harness.process import PATIENCE_SECONDS
from tests.harness.trees import differences

BUILD = Path(__file__).parents[2] / "build/windows"
PROGRAM = BUILD / "bin/shoal.exe"
WINE = Path("/usr/lib/wine")
INTERNET_SETTINGS = r"Software\\Microsoft\\Windows\\CurrentVersion\\Internet Settings"
WINDOWS_10 = '[Software\\\\Wine]\n"Version"="win10"\n'
DIRECT, THROUGH_PROXY = 1, 3  # Neither looks for a script, which would ask the network.


def content_differences(a: Path, b: Path) -> list[str]:
    """Windows has no executable bits, and Wine sets them by a file's name."""
    return [line for line in differences(a, b) if not line.endswith("executable bits differ")]


def registry_bytes(content: bytes) -> str:
    return "hex:" + content.hex(",")


def proxy_settings(proxy: str = "", exceptions: str = "") -> str:
    """What the system's settings write to the registry."""
    numbers = (0x46, 0, THROUGH_PROXY if proxy else DIRECT)
    texts = (len(text).to_bytes(4, "little") + text.encode() for text in (proxy, exceptions, ""))
    settings = b"".join([*(number.to_bytes(4, "little") for number in numbers), *texts, bytes(32)])
    return f'[{INTERNET_SETTINGS}\\\\Connections]\n"DefaultConnectionSettings"={registry_bytes(settings)}\n'


class Wine:
    """Runs while the context is open, and ends its programs. Its registry goes to the new folder `home`.

    `registry` is added to the user's. The sockets of all its programs are those of the place that `host`,
    the words before a command, leads to.
    """

    def __init__(self, home: Path, registry: str = "", host: Sequence[str] = ()) -> None:
        self._home = home
        self._registry = registry
        self._environment = [*host, *_environment(home)]
        self.launcher = [*self._environment, str(WINE / "wine64")]

    def __enter__(self) -> "Wine":
        template = _template()
        self._home.mkdir()
        for path in template.iterdir():
            if path.is_file():
                shutil.copy(path, self._home)
            else:
                (self._home / path.name).symlink_to(path)
        with (self._home / "user.reg").open("a") as registry:
            registry.write(f"\n{WINDOWS_10}\n{proxy_settings()}\n{self._registry}")
        # Wine's services must not start with a later program, whose pipes they would keep open.
        _run(*self._environment, WINE / "wineserver64", f"--persistent={5 * PATIENCE_SECONDS}")
        _run(*self.launcher, "cmd", "/c", "exit")
        return self

    def __exit__(self, *exception: object) -> None:
        _run(*self._environment, WINE / "wineserver64", "--kill")

    def shoal(self, binary: Path = PROGRAM) -> Shoal:
        return Shoal(binary, launcher=self.launcher, timeout=PATIENCE_SECONDS)


def _environment(home: Path) -> list[str]:
    # Without the overrides, Wine would offer to download .NET and a browser.
    return ["env", f"WINEPREFIX={home}", f"WINESERVER={WINE / 'wineserver64'}", "WINEDEBUG=-all",
            "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "LC_ALL=C.UTF-8", "DISPLAY="]


def _template() -> Path:
    """Drive C, which takes long to make and which all machines share."""
    folder = BUILD / "wine"
    if not (folder / "ready").exists():
        _run(*_environment(folder), WINE / "wine64", "wineboot", "--init")
        _run(*_environment(folder), WINE / "wineserver64", "--wait")
        (folder / "ready").touch()
    return folder


def _run(*command: str | Path) -> None:
    nothing = subprocess.DEVNULL
    subprocess.run(command, stdin=nothing, stdout=nothing, stderr=nothing, check=True)
