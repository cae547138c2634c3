"""Faults in the source tree that neither the compiler nor the linker reports."""

import re
from collections import defaultdict

from harness import ROOT

UNNAMED_NAMESPACE = re.compile(r"^namespace \{.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARATION = re.compile(
    r"^(?:inline )?namespace (?P<space>[\w:]+) \{|^(?:struct|class|enum class) (?P<name>\w+)(?: [^;\n]*)?\{",
    re.MULTILINE,
)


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
