"""The C# binding declares all of shoal.h, with the C compiler's layouts and numbers."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.e2e.support.csharp import assemble
from tests.harness.mono import PROGRAMS, compile_csharp

HEADER = Path(__file__).parents[2] / "clients/c/shoal.h"
ENUMS = {
    "SHOAL_ERROR_": "ErrorCode", "SHOAL_FEATURE_": "Features", "SHOAL_JOB_": "JobState",
    "SHOAL_PHASE_": "Phase", "SHOAL_VERDICT_": "Verdict", "SHOAL_EVENT_": "NoticeKind",
    "SHOAL_PEERS_": "PeerReach", "SHOAL_HTTP_": "HttpEnd", "SHOAL_IO_": "IoResult",
    "SHOAL_TYPE_": "EntryType", "SHOAL_OPEN_": "OpenMode", "SHOAL_USE_": "FileUse",
    "SHOAL_LOG_": "LogLevel", "SHOAL_PREFER_": "Preference", "SHOAL_": "ErrorCode",
}
BOOLEANS = ("SHOAL_HTTP_STOP", "SHOAL_HTTP_GO_ON")


def printing(words, *numbers):
    values = "".join(f", (long)({number})" for number in numbers)
    return f'printf("{words}{" %ld" * len(numbers)}\\n"{values});'


def size_of(type_name):
    return "0" if type_name.strip() == "void" else f"sizeof({type_name})"


def statements(header):
    for name, body in re.findall(r"struct (shoal_\w+) \{(.*?)\}", header, re.DOTALL):
        yield printing(f"struct {name}", size_of(name))
        for member in body.split(";")[:-1]:
            field = (re.search(r"SHOAL_CALL\* (\w+)", member) or re.search(r"(\w+)(\[\d+\])?$", member))[1]
            yield printing(f"field {name} {field}", f"offsetof({name}, {field})",
                           f"sizeof((({name}*)0)->{field})")
    functions = re.findall(r"SHOAL_API ([\w *]+?) SHOAL_CALL\s+(\w+)\((.*?)\)", header, re.DOTALL)
    for result, name, parameters in functions:
        types = [] if parameters == "void" else [re.sub(r"\w+$", "", each) for each in parameters.split(",")]
        yield printing(f"function {name}", *map(size_of, [result, *types]))
    for constant in re.findall(r"(SHOAL_\w+) = ", header):
        if constant not in BOOLEANS:
            prefix = next(prefix for prefix in ENUMS if constant.startswith(prefix))
            member = constant.removeprefix(prefix).title().replace("_", "")
            yield printing(f"value {ENUMS[prefix]} {member}", constant)


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declarations")
    package = assemble(folder / "package")
    program = compile_csharp(folder / "declarations.exe", [*package.core, PROGRAMS / "Declarations.cs"])
    return set(subprocess.check_output(package.command(program), text=True).splitlines())


def test_structs_functions_and_numbers_equal_the_headers(declared, tmp_path):
    body = "\n".join(statements(re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.DOTALL)))
    source = f'#include <stddef.h>\n#include <stdio.h>\n#include "{HEADER}"\nint main(void) {{\n{body}\n}}\n'
    subprocess.run(["cc", "-x", "c", "-", "-o", tmp_path / "layout"], input=source, text=True, check=True)
    expected = set(subprocess.check_output([tmp_path / "layout"], text=True).splitlines())
    assert {line for line in declared if not line.startswith("callback")} == expected


def test_every_callback_is_one_that_il2cpp_can_make(declared):
    callbacks = [line for line in declared if line.startswith("callback")]
    assert callbacks and all(line.endswith(" True") for line in callbacks)
