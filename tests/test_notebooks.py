"""`%%cpp`, in a real kernel."""

import re
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        manager, client = start_new_kernel(cwd=folder)

    def execute(cell):
        """Gives what the cell shows."""
        shown = []

        def collect(message):
            content = message["content"]
            shown.extend(
                [content.get("text"), content.get("data", {}).get("text/plain"), *content.get("traceback", ())]
            )

        client.execute_interactive(cell, output_hook=collect, timeout=300)
        return "\n".join(filter(None, shown)).strip()

    assert execute("%load_ext ferrule") == ""
    yield execute
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_an_edited_cell_takes_effect(execute):
    for number in (1, 2, 1):
        execute(f"%%cpp\nstruct S {{ int n = {number}; }};\nint get(S s) {{ return s.n * 10; }}")
        assert execute("get(S())") == f"{number}0"


def test_options_and_a_named_cell(execute):
    execute(
        '%%cpp base -D "TEXT=\\"a b\\"" --std c++17\nstruct P { int x; };\ninline int calls;\nconst char* text() { ++calls; return TEXT; }'
    )
    assert execute("base.text(), base.calls, 'text' in globals()") == "('a b', 1, False)"


def test_errors_are_brief_and_change_nothing(execute):
    execute("%%cpp\nint kept() { return 3; }")
    error = execute("%%cpp\nint kept() {\n  return missing;\n}")
    assert re.search(r":2:.*missing", error)
    assert "Traceback" not in error
    assert execute("kept()") == "3"
    assert "unrecognized arguments: --wrong" in execute("%%cpp --wrong\nint f();")
    assert "These are copies: n" in execute("%%cpp\nint n = 1;")


def test_the_docs_page(execute):
    page = (Path(__file__).parent.parent / "docs/notebooks.md").read_text()
    cells = re.findall(r"^```ipython\n(.*?)(?:^# (.*?)\n)?```", page, re.M | re.S)
    assert len(cells) > 3
    assert cells[0][0].strip() == "%load_ext ferrule"  # which has been run
    for cell, shown in cells[1:]:
        assert execute(cell) == shown
