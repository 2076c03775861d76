"""Redraw the pictures of the docs with Chromium: `python docs/pictures.py STUDY`, after a demo."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from clonk.analysis.resynthesis import plot_resynthesis
from clonk.analysis.scene_plot import plot_drop
from clonk.experiment.study import REPORT_PAGE
from clonk.model.infer import infer
from clonk.model.recording.listener import Recording
from clonk.model.recording.tosses import draw_toss
from clonk.server import serving
from clonk.stimuli.audio import read_clip, write_clip
from clonk.stimuli.prior import choose_drop
from clonk.stimuli.render import render
from clonk.stimuli.shapes import SHAPES

DOCS = Path(__file__).parent
GALLERY = """async (shapes) => {
  const { picture } = await import("./static/solids.js");
  const grid = document.createElement("div");
  grid.style = "display: grid; grid-template-columns: repeat(7, 1fr); gap: 8px; padding: 8px";
  for (const [name, attributes] of shapes) {
    const figure = document.createElement("figure");
    figure.style = "text-align: center; font-size: 13px; background: white";
    const caption = Object.assign(document.createElement("figcaption"), { textContent: name });
    figure.append(picture(name), caption, attributes);
    grid.append(figure);
  }
  document.body.replaceChildren(grid);
}"""


def main(study: Path) -> None:
    drop = choose_drop(3, "steel", shape="octahedron")
    plot_drop(drop, render(drop), DOCS / "drop.png")
    die = draw_toss("dodecahedron", "steel", np.random.default_rng(4))
    with tempfile.TemporaryDirectory() as scratch:
        write_clip(file := Path(scratch, "die.wav"), die.clip())
        heard = infer(read_clip(file), Recording("tetrahedron,octahedron,dodecahedron"))
        plot_resynthesis(file, heard, DOCS / "resynthesis.png")
    captions = [
        (name, ", ".join(a for a in ("edge", "curved", "pointy") if getattr(shape, a)))
        for name, shape in SHAPES.items()
    ]
    with serving(study) as running, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1180, "height": 780})
        page.goto((study / REPORT_PAGE).resolve().as_uri())
        page.get_by_role("heading", name="Accuracy").first.evaluate("it => it.scrollIntoView()")
        page.screenshot(path=DOCS / "report.png")
        page.goto(running.url, wait_until="networkidle")
        page.evaluate(GALLERY, captions)
        page.wait_for_timeout(3000)
        page.locator("body > div").screenshot(path=DOCS / "shapes.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
