"""Taking the examples out of the docs, and running them."""

import re
import shlex
import textwrap
from pathlib import Path

from click.testing import CliRunner

from clonk.cli.main import clonk

ROOT = Path(__file__).parents[1]
# .ci/run installs clonk for real, and is itself started by make.
INSTALLING = re.compile(r"python3 -m venv \S+|source \S+/activate|(\S+/)?pip install \S+|make .*")


def page_text(page):
    return (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")


def examples(page, language):
    blocks = re.findall(rf"(?s)```{language}\n(.*?) *```", page_text(page))
    return [textwrap.dedent(block) for block in blocks]


def commands(*blocks):
    lines = "\n".join(blocks).replace("\\\n", "").replace("&&", "\n").splitlines()
    words = filter(None, (shlex.split(line, comments=True) for line in lines))
    return [command for command in words if not INSTALLING.fullmatch(" ".join(command))]


def run(command):
    """In this process and folder, with `*` expanded as a shell would."""
    program, *words = (word.replace("~/", "").replace("/home/clonk/", "") for word in command)
    assert Path(program).name == "clonk"
    words = [str(w) for word in words for w in (Path().glob(word) if "*" in word else [word])]
    free_port = ["--port", "0"] if words[0] in ("serve", "demo") else []
    done = CliRunner().invoke(clonk, words + free_port, input="y\n", catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout
