"""The experiment in real Chromium, with real audio decoding and playback."""

import os
import shutil
from base64 import b64encode

import numpy as np
import pytest
import services
import soundfile
from conftest import Visitor, connected, edit, listen_to_check, sql
from playwright.sync_api import expect, sync_playwright

from clonk.analysis.report import write_report
from clonk.server import serving

expect.set_options(timeout=15_000)

# Notes each buffer that is started, and leaves the playing to the browser. A test that is not about
# the audio sets `hurry`, and then only the start of each sound is played.
WATCH_AUDIO = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...args) {
  window.lastPlayed = this.buffer.getChannelData(0);
  window.lastBuffer = this.buffer;
  window.lastContext = this.context;
  window.lastStartedAt = this.context.currentTime;
  return start.apply(this, window.hurry ? [0, 0, 0.02] : args);
};
"""
# Plays an anchor, holds the audio clock at each of some times, and tells whether the solid is then
# drawn just above the floor.
NEAR_THE_FLOOR = """async (card, times) => {
  card.querySelector(".play").click();
  const [context, canvas, seen] = [window.lastContext, card.querySelector("canvas"), []];
  for (const time of times) {
    const value = window.lastStartedAt + (context.outputLatency || 0) + time;
    Object.defineProperty(context, "currentTime", { value, configurable: true });
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    const row = canvas.getContext("2d").getImageData(0, 2 * 168, canvas.width, 1).data;
    seen.push(row.some((value, index) => index % 4 === 3 && value > 0));
  }
  delete context.currentTime;
  return seen;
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
    page.evaluate(
        "([key, token]) => localStorage.setItem(`clonk-${key}-human`, token)", [key, token]
    )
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
        expect(page.locator("strong")).to_have_text("You need headphones")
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

    report = write_report(study, jobs=1, listeners=False)
    assert report.summary["tasks"]["height"]["human"]["confusion"] == [[0, 1], [0, 1]]
    addresses.clear()
    page.goto(report.page.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("Drops <b>& more</b>")
    expect(page.locator("#accuracy tr", has_text="Height").locator("b").first).to_have_text("50%")
    expect(page.locator("#height caption")).to_contain_text(["People", "Model: unsupervised"])
    assert {*page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")} == {True}
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert [a for a in addresses if not a.startswith("data:")] == [report.page.as_uri()]


def test_an_anchor_lands_when_its_sound_does_and_cannot_stand_in_for_the_clip(
    study, page, client, running
):
    resume_near_the_end(page, client, running, 1)
    for index, anchor in enumerate(running.design.select("example", "height")):
        expect(page.locator(".play[data-state=loading]")).to_have_count(0)
        page.keyboard.press("p")
        heard = np.flatnonzero(soundfile.read(anchor.path(study))[0])[0] / 44100
        card = page.locator(".anchors .example").nth(index)
        assert card.evaluate(NEAR_THE_FLOOR, [heard - 0.06, heard]) == [False, True]
    expect(page.locator(".anchors .play[data-state=heard]")).to_have_count(1)
    expect(page.get_by_role("radio").first).to_be_disabled()


def answer_in_a_hurry(page, keys):
    """`keys` may be a function of the sound that was played. None at all reports beeps."""
    play = page.locator(".listen .play[data-state=ready]")
    play.click()
    expect(page.get_by_role("radio").first).to_be_enabled()
    channels = page.evaluate(
        "[...Array(lastBuffer.numberOfChannels).keys()]"
        ".map(c => lastBuffer.getChannelData(c).map(x => Math.round(x * 32768)).join())"
    )
    sound = np.array([channel.split(",") for channel in channels], float).T / 32768
    keys = keys(sound) if callable(keys) else keys
    heading = page.get_by_role("heading", level=1).text_content()
    if keys:
        page.keyboard.type(keys)
        page.keyboard.press("Enter")
    else:
        page.get_by_role("button", name="I heard beeps").click()
    expect(page.get_by_role("heading", level=1)).not_to_have_text(heading)


def test_answers_queue_through_going_offline_a_reload_and_a_second_tab(
    study, page, client, running
):
    page.add_init_script("window.hurry = true")
    visitor = resume_near_the_end(page, client, running, 3)
    with page.context.new_page() as other:
        other.add_init_script(WATCH_AUDIO + "window.hurry = true")
        other.goto(running.url)
        press(other, "Continue")
        expect(other.get_by_text("sound 2 of 4")).to_be_visible()
        answer_in_a_hurry(page, "2")
        answer_in_a_hurry(other, "1")  # the same trial again: the first answer stands
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    for _ in range(2):
        answer_in_a_hurry(page, "2")
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    expect(page.get_by_text("Saving…")).to_be_visible()  # and no code yet
    page.route("**/api/answers", lambda route: route.abort())
    page.context.set_offline(False)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    page.unroute("**/api/answers")
    expect(page.locator(".code")).to_have_text(
        sql(study, "SELECT assignment FROM participants")[0][0]
    )
    expect(page.get_by_role("alert")).to_be_hidden()
    assert sql(study, "SELECT item, response FROM answers WHERE trial > 9 ORDER BY trial") == [
        (item, "high") for item in visitor.items[-3:]
    ]


def test_a_trial_waits_for_its_own_clip_alone_and_loads_it_again_if_that_fails(
    page, client, running
):
    page.add_init_script("window.hurry = true")
    page.route("**/clips/*", lambda route: route.abort())
    visitor = resume_near_the_end(page, client, running, 3)
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    page.route(f"**/clips/{visitor.items[-3]}.wav", lambda route: route.continue_())
    answer_in_a_hurry(page, "1")
    expect(page.locator(".listen .play")).to_have_text("Loading…")


def test_an_answer_waits_for_a_restarted_server(study, page):
    page.add_init_script("window.hurry = true")
    with serving(study) as running, connected(study, running.url) as client:
        resume_near_the_end(page, client, running, 1)
        expect(page.locator(".play[data-state=ready]")).to_have_count(3)
    page.evaluate("window.dispatchEvent(new Event('blur'))")
    answer_in_a_hurry(page, "1")
    with serving(study, port=client.base_url.port):
        expect(page.get_by_text("All your answers are saved")).to_be_visible()
    assert sql(study, "SELECT focus_losses FROM answers WHERE trial = 12") == [(1,)]


def test_a_worker_goes_from_mturks_frame_through_every_check_to_its_submit(study, page):
    edit(study, "headphones = []", 'headphones = ["huggins", "antiphase"]')
    edit(study, "catch_trials = 0", "catch_trials = 1")
    edit(study, 'blocks = "within"', 'blocks = "between"')
    questions = '[questionnaire.ears]\nquestion = "Both?"\noptions = ["No", "Yes"]\n'
    questions += '[questionnaire.more]\nquestion = "More?"\n'
    edit(study, "[recruit]", f"{questions}[recruit]")
    page.add_init_script("window.hurry = true")
    with services.served(services.MTurk()) as mturk:
        edit(study, 'service = "link"', f'service = "mturk"\nsubmit_to = "{mturk.address}"')
        with serving(study) as running:
            page.goto(f"{running.url}?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
            expect(page.get_by_text("Accept the HIT to begin")).to_be_visible()
            # A frame of another origin, in which the browser allows no storage.
            page.add_init_script(
                "Object.defineProperty(window, 'localStorage', { get() { throw 1; } })"
            )
            address = f"{running.url}?workerId=A1&assignmentId=X1&turkSubmitTo={mturk.address}/"
            page.goto(f"{running.url.replace('127.0.0.1', 'localhost')}healthz")
            page.set_content(
                f'<iframe src="{address}" width="340" height="600" '
                'sandbox="allow-scripts allow-forms allow-same-origin"></iframe>'
            )
            frame = page.frames[1]
            frame.keyboard = page.keyboard

            def hear_and(count, then):
                expect(frame.locator(".play[data-state=ready]")).to_have_count(count)
                for heard in range(count):
                    frame.locator(".play").nth(heard).click()
                    expect(frame.locator(".play[data-state=heard]")).to_have_count(heard + 1)
                frame.get_by_role("button", name=then).click()

            frame.get_by_role("button", name="I agree").click()
            hear_and(2, "Continue")
            for _ in range(2):
                hear_and(1, "Start the check")
                for _ in range(6):
                    answer_in_a_hurry(frame, lambda sound: str(listen_to_check(sound)))
            frame.get_by_role("button", name="Hear examples").click()
            hear_and(2, "Start")
            for _ in range(5):
                answer_in_a_hurry(frame, lambda sound: "" if sound[:4000].any() else "135")
            frame.get_by_role("radio", name="Yes").check()
            frame.get_by_role("textbox").fill("1 2 p")
            frame.get_by_role("button", name="Finish").click()
            expect(frame.locator(".code")).to_be_visible()
            frame.goto(address)  # the exit can be visited again
            with frame.expect_navigation():
                frame.get_by_role("button", name="Submit the HIT").click()
    assert [form["assignmentId"] for form in mturk.submitted] == [["X1"]]
    assert sql(
        study, "SELECT status, missed_catches, browser LIKE '%Chrome%' FROM participants"
    ) == [("finished", 0, 1)]
    assert sql(study, "SELECT data FROM records WHERE step = 'questionnaire'") == [
        ('{"ears": "Yes", "more": "1 2 p"}',)
    ]
    assert page.context.cookies() == []


def test_the_dashboard_keeps_itself_current(page, client, running):
    page.set_extra_http_headers(
        {"Authorization": f"Basic {b64encode(b':' + running.sign('dashboard').encode()).decode()}"}
    )
    page.goto(f"{running.url}dashboard/")
    expect(page.get_by_text("0 usable of 50")).to_be_visible()
    Visitor(client).finish()
    expect(page.get_by_text("1 usable of 50")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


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


def test_the_box_study_by_keyboard_on_a_phone_reaches_sql_and_the_report(box_study, page):
    with serving(box_study) as running:
        page.goto(running.url)
        page.evaluate("window.hurry = true")
        press(page, "I agree")
        hear_all(page, 2, "Continue")
        # A key too many starts over with the first ball.
        for title, keys in {"1 ball": "3", "2 balls": "41", "3 balls": "1424"}.items():
            expect(page.get_by_role("heading", level=1)).to_have_text(title)
            press(page, "Hear examples")
            expect(page.locator("figcaption")).to_have_text(
                ["Aluminum", "Bronze", "Polystyrene", "Wood"]
            )
            hear_all(page, 4, "Start")
            for number in (1, 2):
                expect(page.get_by_text(f"{title}: sound {number} of 2")).to_be_visible()
                expect(page.locator(".listen .play[data-state=ready]")).to_be_focused()
                page.keyboard.press("p")
                expect(page.get_by_role("radio").last).to_be_enabled()
                page.keyboard.type(keys[: int(title[0]) - 1])
                expect(page.get_by_role("button", name="Next")).to_be_disabled()
                page.keyboard.type(keys[int(title[0]) - 1 :])
                press(page, "Next")
        expect(page.get_by_text("All your answers are saved")).to_be_visible()

    assert sql(box_study, "SELECT task, response, count(*) FROM answers GROUP BY 1, 2") == [
        ("balls-1", "polystyrene", 2),
        ("balls-2", "aluminum+wood", 2),
        ("balls-3", "bronze+wood+wood", 2),
    ]
    page.goto(write_report(box_study, jobs=1, listeners=False).page.as_uri())
    expect(page.get_by_role("heading", name="Partial credit").first).to_be_visible()
