"""The docs' Python runs, and names things that exist."""

import pkgutil
import re
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    assert "'specific_modulus'" in capsys.readouterr().out


def test_every_function_named_exists():
    names = re.findall(r"`(clonk\.[\w.]+)`", PAGE)
    assert len(names) > 10
    assert all(callable(pkgutil.resolve_name(name)) for name in names)
