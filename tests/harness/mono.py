"""Builds C# programs against the binding with mcs, and runs them under Mono."""

import platform
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tests.harness.cli import CommandFailed

BINDING = Path(__file__).parents[2] / "clients/csharp"
PROGRAMS = Path(__file__).parents[1] / "csharp"
# Unity 2019 takes all of C# 6, and mcs does not take all of C# 7.
COMPILER = ("mcs", "-nologo", "-langversion:6", "-unsafe", "-optimize", "-debug", "-warnaserror")

FRAMEWORK = Path("/usr/lib/mono/4.5")
# What the binding uses, and all that those refer to.
FRAMEWORK_PARTS = ("mscorlib", "System", "System.Core", "System.Configuration", "System.Numerics",
                   "System.Security", "System.Xml", "Mono.Security")


def sources_in(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.cs"))


class Package:
    """Assembles the Unity package in `folder`, with the library that was built beside the program `shoal`."""

    def __init__(self, shoal: Path, folder: Path) -> None:
        self.folder = folder
        library = next((shoal.parents[1] / "clients").rglob("libshoal.so"))
        _run("cmake", f"-DPACKAGE={folder}", f"-DLIBRARY={library}", "-DSYSTEM=Linux",
             f"-DPROCESSOR={platform.machine()}", "-P", BINDING / "assemble.cmake")
        self.plugin = next(folder.glob("Plugins/Linux/*/libshoal.so"))
        self.core = sources_in(folder / "Runtime/Core")

    def command(self, program: Path) -> list[str]:
        return ["env", f"LD_LIBRARY_PATH={self.plugin.parent}", "mono", "--debug", str(program)]

    def command_without_jit(self, program: Path) -> list[str]:
        """Compiles `program` and all that it uses ahead of time. Like IL2CPP, Mono then makes no code."""
        folder = program.parent
        for part in FRAMEWORK_PARTS:
            shutil.copy(FRAMEWORK / f"{part}.dll", folder)
        mono = ["env", f"LD_LIBRARY_PATH={self.plugin.parent}", f"MONO_PATH={folder}", "mono"]
        for assembly in (*folder.glob("*.dll"), program):
            _run(*mono, "--aot=full,nodebug", assembly)
        return [*mono, "--full-aot", str(program)]


def compile_csharp(
    output: Path, sources: Iterable[Path], references: Iterable[Path] = (), defines: Iterable[str] = (),
    main: str = "",
) -> Path:
    """Makes a .dll or an .exe, which finds its references if they lie beside it."""
    _run(*COMPILER, f"-target:{'library' if output.suffix == '.dll' else 'exe'}", f"-out:{output}",
         *(f"-reference:{path}" for path in references), *(f"-define:{name}" for name in defines),
         *([f"-main:{main}"] if main else []), *sources)
    return output


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise CommandFailed(f"{command[0]} ended with {done.returncode}: {done.stdout}{done.stderr}")
