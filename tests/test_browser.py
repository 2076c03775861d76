"""The experiment in real Chromium, with real audio decoding and playback."""

import os
import shutil

import numpy as np
import pytest
import soundfile
from conftest import Visitor, edit, sql
from playwright.sync_api import expect, sync_playwright

from clonk.analysis.report import write_report
from clonk.server import serving

expect.set_options(timeout=15_000)

# Notes each buffer that is started, and leaves the playing of it to the browser.
WATCH_AUDIO = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...args) {
  window.lastPlayed = this.buffer.getChannelData(0);
  window.lastStart = () => this.context.currentTime - startedAt;
  const startedAt = this.context.currentTime;
  return start.apply(this, args);
};
"""
# Watches a canvas until the solid's lowest pixel is at the floor, and gives the audio's time then.
TIME_OF_LANDING = """async (canvas) => {
  const pen = canvas.getContext("2d");
  for (;;) {
    await new Promise(requestAnimationFrame);
    const row = pen.getImageData(0, 2 * 164, canvas.width, 1).data;
    if (row.some((value, index) => index % 4 === 3 && value > 0)) return window.lastStart();
  }
}"""


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    with sync_playwright() as playwright:
        # Without one on the PATH, Playwright uses its own download.
        program = next(filter(None, map(shutil.which, names)), None)
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(WATCH_AUDIO)
        yield page
        assert errors == []


def press(page, name):
    """Reach a button with Tab and press it with Enter, on a page that fits the phone."""
    button = page.get_by_role("button", name=name).first
    expect(button).to_be_enabled()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for _ in range(20):
        if button.evaluate("button => button === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {name}")


def hear_all(page, count, then):
    expect(page.locator(".play[data-state=ready]")).to_have_count(count)
    for heard in range(1, count + 1):
        expect(page.get_by_role("button", name=then)).to_be_disabled()
        press(page, page.locator(".play").nth(heard - 1).get_attribute("aria-label"))
        expect(page.locator(".play[data-state=heard]")).to_have_count(heard)
    press(page, then)


def hear_trial(page):
    expect(page.locator(".listen .play[data-state=ready]")).to_be_focused()
    page.keyboard.press("p")
    page.keyboard.press("1")
    expect(page.get_by_role("radio").first).to_be_disabled()
    expect(page.get_by_role("radio").first).not_to_be_checked()
    expect(page.get_by_role("radio").first).to_be_enabled()


def resume_near_the_end(page, client, running, left):
    """Open the page as someone who has all but `left` trials behind them."""
    visitor = Visitor(client)
    for item in visitor.items[:-left]:
        visitor.answer(item, running.design.clips[item].truths)
    key, token = client.get("api/study").json()["key"], visitor.headers["Authorization"][7:]
    page.goto(f"{running.url}healthz")
    page.evaluate("([key, token]) => localStorage.setItem(`clonk-${key}`, token)", [key, token])
    page.goto(running.url)
    press(page, "Continue")
    return visitor


def test_all_three_blocks_by_keyboard_on_a_phone_reach_sql_and_the_report(study, page):
    edit(study, "clips = 4", "clips = 2")
    edit(study, "Shape and material from sound", "Drops <b>& more</b>")
    edit(study, "Taking part", "<i>Taking</i> part")
    keys = {"Shape": "145", "Material": "4", "Height": "2"}
    played, addresses = [], []
    page.on("request", lambda request: addresses.append(request.url))
    with serving(study) as running:
        page.goto(running.url)
        expect(page.get_by_role("heading")).to_have_text("Drops <b>& more</b>")
        expect(page.get_by_text("<i>Taking</i> part")).to_be_visible()
        assert sql(study, "SELECT * FROM participants") == []
        press(page, "I agree")
        hear_all(page, 2, "Continue")
        for block, answer in keys.items():
            expect(page.get_by_role("heading", level=1)).to_have_text(block)
            expect(page.get_by_role("img")).to_have_count(18 if block == "Shape" else 0)
            expect(page.get_by_text("silence at the start")).to_have_count(int(block == "Height"))
            press(page, "Hear examples")
            hear_all(page, 2, "Start")
            for number in (1, 2):
                if (block, number) == ("Material", 2):
                    expect(page.get_by_text("sound 2 of 2")).to_be_visible()
                    page.reload()
                    press(page, "Continue")
                expect(page.get_by_text(f"{block}: sound {number} of 2")).to_be_visible()
                hear_trial(page)
                played.append(page.evaluate("window.lastPlayed.join()").split(","))
                if (block, number) == ("Height", 2):
                    page.keyboard.press("p")
                page.keyboard.type(answer)
                page.keyboard.press("Enter")
        expect(page.get_by_text("All your answers are saved")).to_be_visible()
        page.reload()
        expect(page.get_by_text("p0001")).to_be_visible()
        assert all(address.startswith(running.url) for address in addresses)

    assert sql(study, "SELECT task, response, count(*) FROM answers GROUP BY 1, 2") == [
        ("height", "high", 2),
        ("material", "wood", 2),
        ("shape-curved", "no", 2),
        ("shape-edge", "yes", 2),
        ("shape-pointy", "yes", 2),
    ]
    trials = sql(study, "SELECT DISTINCT item, plays, rt_ms FROM answers ORDER BY trial")
    assert [plays for _, plays, _ in trials] == [1, 1, 1, 1, 1, 2]
    for (item, _, rt_ms), decoded in zip(trials, played, strict=True):
        stored, _ = soundfile.read(study / "clips" / f"{item}.wav")
        assert np.abs(np.array(decoded, dtype=float) - stored).max() < 2**-15
        assert rt_ms >= 2990

    report = write_report(study, jobs=1)
    assert report.summary["tasks"]["height"]["human"]["confusion"] == [[0, 1], [0, 1]]
    addresses.clear()
    page.goto(report.page.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("Drops <b>& more</b>")
    expect(page.locator("#accuracy tr", has_text="Height").locator("b").first).to_have_text("50%")
    expect(page.locator("#height caption")).to_contain_text(["People", "Model: unsupervised"])
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert addresses == [report.page.as_uri()]


def test_an_anchor_lands_when_its_sound_does_and_cannot_stand_in_for_the_clip(
    study, page, client, running
):
    resume_near_the_end(page, client, running, 1)
    for index, anchor in enumerate(running.design.select("example", "height")):
        expect(page.locator(".play[data-state=loading]")).to_have_count(0)
        page.keyboard.press("p")
        page.locator(".anchors .play").nth(index).click()
        seen = page.locator(".anchors canvas").nth(index).evaluate(TIME_OF_LANDING)
        heard = np.flatnonzero(soundfile.read(anchor.path(study))[0])[0] / 44100
        assert seen == pytest.approx(heard, abs=0.08)
    expect(page.locator(".anchors .play[data-state=heard]")).to_have_count(1)
    expect(page.get_by_role("radio").first).to_be_disabled()


def test_an_answer_given_offline_survives_a_reload(study, page, client, running):
    visitor = resume_near_the_end(page, client, running, 1)
    hear_trial(page)
    page.route("**/api/answers", lambda route: route.abort())
    page.get_by_role("radio", name="High").check()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    page.unroute("**/api/answers")
    expect(page.get_by_text("All your answers are saved")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    assert sql(study, "SELECT item, response FROM answers WHERE trial = 12") == [
        (visitor.items[-1], "high")
    ]


def test_declining_stores_nothing_and_new_starts_the_next_person(study, page, running):
    page.goto(running.url)
    press(page, "I do not agree")
    expect(page.get_by_text("Nothing has been stored")).to_be_visible()
    assert sql(study, "SELECT * FROM participants") == []
    for people in (1, 2):
        page.goto(f"{running.url}?new")
        press(page, "I agree")
        expect(page.get_by_text("Set your volume")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Set your volume")).to_be_visible()
        assert sql(study, "SELECT count(*) FROM participants") == [(people,)]
