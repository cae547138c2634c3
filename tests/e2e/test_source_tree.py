"""Faults in the source tree that neither the compiler nor the linker reports."""

import re
from collections import defaultdict

from harness import ROOT

UNNAMED_NAMESPACE = re.compile(r"^namespace \{.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARATION = re.compile(
    r"^(?:inline )?namespace (?P<space>[\w:]+) \{|^(?:struct|class|enum class) (?P<name>\w+)(?: [^;\n]*)?\{",
    re.MULTILINE,
)
STRING_OR_COMMENT = re.compile(
    r"""(?P<kept>R"(?P<tag>\w*)\(.*?\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//[^\n]*|/\*.*?\*/""",
    re.DOTALL,
)
# These are also ordinary words, so they count only where they are compared with.
ORDINARY_WORDS = {"host", "c", "cpp"}
NOT_OURS_TO_CHOOSE = [
    r'"  tutti [^"]*"',  # Example commands in the help.
    r"fortran_order",  # A key of NumPy's files.
    r'\{"OpenCL", "CUDA", "Vulkan"\}',  # T1's values of GlobalSizeType.
    r'\{"cuda", "opencl", "host", "replay"\}',  # What format version 1 stored by number.
    r'"cuda",\s+"thrust"',  # Namespaces in users' sources.
    r'"hip(cub|\w+_\*)"',  # Built-in names in users' sources.
    r"__GFORTRAN_FLOAT_COMPLEX",  # A macro in what gfortran prints.
    r"outline_fortran",  # The one reader of signatures that are not like C's; a trait picks it.
]
# It parses that language, and `job`, which needs it, lies below the backends.
READERS = ["src/job/fortran_outline.cpp"]


def lines_naming_a_backend(code):
    descriptors = "".join(path.read_text() for path in ROOT.glob("src/backends/*/*_traits.cpp"))
    names = set(re.findall(r'(?:Backend|Language)\("(\w+)"\)', descriptors))
    assert names > ORDINARY_WORDS
    naming = [
        *(rf"(?<![A-Za-z])(?i:{name})|{name.title()}" for name in names - ORDINARY_WORDS),
        *(rf'[=!]= "{name}"' for name in ORDINARY_WORDS),
        r'(Backend|Language)( \w+)?[({]"',
        r'#include "backends/\w+/',
    ]
    code = STRING_OR_COMMENT.sub(lambda found: found["kept"] or "", code)
    code = re.sub("|".join(NOT_OURS_TO_CHOOSE), "", code)
    return [line.strip() for line in code.splitlines() if re.search("|".join(naming), line)]


def test_only_its_own_folder_names_a_backend_or_language():
    """Others ask its traits, so that a new backend is its folder and one line."""
    slips = [
        "bool is_cuda;",
        "class MyHipDevice;",
        'f("//", "OpenCL");',
        'Language("c")',
        'x == "host"',
        '#include "backends/host/a.h"',
    ]
    assert lines_naming_a_backend("\n".join([*slips, "int host, chip;  // As in CUDA."])) == slips
    paths = [path for folder in ("src", "include") for path in (ROOT / folder).rglob("*")]
    found = {
        str(path.relative_to(ROOT)): lines_naming_a_backend(path.read_text())
        for path in paths
        if path.suffix in (".h", ".cpp") and not path.is_relative_to(ROOT / "src/backends")
    }
    for reader in READERS:
        del found[reader]
    assert len(found) > 100
    assert {path: lines for path, lines in found.items() if lines} == {}


def test_no_type_has_two_definitions():
    """The linker would keep the destructor of one for both."""
    homes = defaultdict(list)
    for path in [*ROOT.glob("src/**/*.h"), *ROOT.glob("src/**/*.cpp")]:
        space = None
        for found in DECLARATION.finditer(UNNAMED_NAMESPACE.sub("", path.read_text())):
            space = found["space"] or space
            if found["name"]:
                homes[space, found["name"]].append(path.name)
    assert len(homes) > 100
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
