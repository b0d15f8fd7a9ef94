"""Imports run one way."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src" / "ferrule"
SHARED = {"errors", "reports", "progress", "options"}
MAY_IMPORT = {
    "parse": {"_clang", *SHARED},
    "plan": {"parse.declarations", *SHARED},
    "emit": {"plan.bindings", "runtime", *SHARED},
    "stubs": {"plan.bindings", "runtime", *SHARED},
    "build": {"emit", "plan.bindings", "parse.declarations", *SHARED},
}


@pytest.mark.parametrize("stage", MAY_IMPORT)
def test_a_stage_imports_only_what_comes_before_it(stage):
    text = "\n".join(file.read_text() for file in (SOURCE / stage).rglob("*.py"))
    imported = {f"{module}.{name}" for module, name in re.findall(r"from ferrule\.(\S+) import \(?\s*(\w+)", text)}
    assert imported
    assert [name for name in imported if not name.startswith((stage, *MAY_IMPORT[stage]))] == []


def test_the_runtime_names_no_package_so_that_a_wheel_can_carry_it():
    files = list((SOURCE / "runtime").glob("*.py"))
    assert files
    assert [file.name for file in files if re.search(r"(from|import) (ferrule|\.\.)", file.read_text())] == []
