"""The experiment in real Chromium, with real audio decoding and playback."""

import os
import re
import shutil
from base64 import b64encode
from pathlib import Path

import numpy as np
import pytest
import services
import soundfile
from browsers import KEYS, WATCH_AUDIO, add_questionnaire, assert_keys_were_stored, is_clip, samples
from conftest import Visitor, connected, edit, listen_to_check, sql
from playwright.sync_api import expect, sync_playwright

from clonk.analysis.report import write_report
from clonk.server import serving
from clonk.stimuli.shapes import SHAPES

expect.set_options(timeout=15_000)

AXE = Path(__file__).parents[1] / ".venv/node_modules/axe-core/axe.min.js"  # from `make programs`
# What axe objects to, and how far the page reaches beyond the screen with text at 100% and 200%.
FAULTS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const root = document.documentElement;
  const beyond = ["200%", ""].map((size) => {
    root.style.fontSize = size;
    return root.scrollWidth - root.clientWidth;
  });
  return [violations.map(({ help, nodes }) => `${help}: ${nodes[0].html}`), beyond];
}"""
# Plays an anchor, holds the audio clock at each of some times, and tells whether the solid is then
# drawn just above the floor.
NEAR_THE_FLOOR = """async (card, times) => {
  card.querySelector(".play").click();
  const [context, canvas, seen] = [lastSource.context, card.querySelector("canvas"), []];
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
    with browser.new_context(viewport={"width": 320, "height": 568}, has_touch=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        context.add_init_script(WATCH_AUDIO)
        yield page
        assert errors == []


def audit(page):
    """The page is accessible, and fits the phone."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text(encoding='utf-8')}\n}}")
    assert page.evaluate(FAULTS) == [[], [0, 0]]


def reach(page, button):
    """Reach a button with Tab and press it with Enter."""
    for _ in range(20):
        if button.evaluate("button => button === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {button}")


def touch(page, button):
    button.tap()


def press(page, name, by=reach):
    button = page.get_by_role("button", name=name)
    expect(button).to_be_enabled()
    audit(page)
    by(page, button)


def hear_all(page, count, then, by=reach):
    expect(page.locator(".play[data-state=ready]")).to_have_count(count)
    for heard in range(1, count + 1):
        expect(page.get_by_role("button", name=then)).to_be_disabled()
        by(page, page.locator(".play").nth(heard - 1))
        expect(page.locator(".play[data-state=heard]")).to_have_count(heard)
    press(page, then, by)


def hear_trial(page, whole):
    """No answer is taken until the sound ends, which it does early unless it is heard `whole`."""
    expect(page.locator(".listen .play[data-state=ready]")).to_be_focused()
    page.evaluate("window.hurry = false")
    page.keyboard.press("p")
    page.keyboard.press("1")
    expect(page.get_by_role("radio").first).to_be_disabled()
    expect(page.get_by_role("radio").first).not_to_be_checked()
    audit(page)
    page.evaluate("whole => { window.hurry = true; if (!whole) lastSource.stop(); }", whole)
    expect(page.get_by_role("radio").first).to_be_enabled()
    return samples(page.evaluate("lastSound()"))


def shows(page, text):
    expect(page.get_by_text(text)).to_be_visible()
    audit(page)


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
        for block, answer in KEYS.items():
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
                last = (block, number) == ("Height", 2)
                played.append(hear_trial(page, whole=last))
                if last:
                    page.keyboard.press("p")
                page.keyboard.type(answer)
                page.keyboard.press("Enter")
        expect(page.get_by_text("All your answers are saved")).to_be_visible()
        page.reload()
        shows(page, "p0001")
        assert all(address.startswith(running.url) for address in addresses)

    assert_keys_were_stored(study)
    trials = sql(study, "SELECT DISTINCT item, plays, rt_ms FROM answers ORDER BY trial")
    assert [plays for _, plays, _ in trials] == [1, 1, 1, 1, 1, 2]
    assert trials[-1][2] >= 2990
    for sound, (item, _, _) in zip(played, trials, strict=True):
        assert is_clip(sound, study, item)

    report = write_report(study, jobs=1, listeners=False)
    assert report.summary["tasks"]["height"]["human"]["confusion"] == [[0, 1], [0, 1]]
    addresses.clear()
    page.goto(report.page.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("Drops <b>& more</b>")
    expect(page.locator("#accuracy tr", has_text="Height").locator("b").first).to_have_text("50%")
    expect(page.locator("#height caption")).to_contain_text(["People", "Model: unsupervised"])
    assert {*page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")} == {True}
    audit(page)
    assert [a for a in addresses if not a.startswith("data:")] == [report.page.as_uri()]


def test_an_anchor_lands_when_its_sound_does_and_cannot_stand_in_for_the_clip(
    study, page, client, running
):
    resume_near_the_end(page, client, running, 1)
    page.evaluate("window.hurry = false")
    for index, anchor in enumerate(running.design.select("example", "height")):
        expect(page.locator(".play[data-state=loading]")).to_have_count(0)
        page.keyboard.press("p")
        heard = np.flatnonzero(soundfile.read(anchor.path(study))[0])[0] / 44100
        card = page.locator(".anchors .example").nth(index)
        assert card.evaluate(NEAR_THE_FLOOR, [heard - 0.06, heard]) == [False, True]
    page.evaluate("lastSource.stop()")
    expect(page.locator(".anchors .play[data-state=heard]")).to_have_count(1)
    expect(page.get_by_role("radio").first).to_be_disabled()


def answer_in_a_hurry(page, keys):
    """`keys` may be a function of the sound that was played. None at all reports beeps."""
    page.locator(".listen .play[data-state=ready]").click()
    expect(page.get_by_role("radio").first).to_be_enabled()
    if callable(keys):
        keys = keys(samples(page.evaluate("lastSound()")))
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
    visitor = resume_near_the_end(page, client, running, 3)
    with page.context.new_page() as other:
        other.goto(running.url)
        press(other, "Continue")
        expect(other.get_by_text("sound 2 of 4")).to_be_visible()
        with page.expect_response("**/api/answers"):
            answer_in_a_hurry(page, "2")
        answer_in_a_hurry(other, "1")  # the same trial again: the first answer stands
    place = page.locator("main").bounding_box()["y"]
    page.context.set_offline(True)
    for _ in range(2):
        answer_in_a_hurry(page, "2")
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    shows(page, "Saving…")  # and no code yet
    assert page.locator("main").bounding_box()["y"] == place
    page.route("**/api/answers", lambda route: route.abort())
    page.context.set_offline(False)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    shows(page, "Loading…")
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
    page.route("**/clips/*", lambda route: route.abort())
    visitor = resume_near_the_end(page, client, running, 3)
    expect(page.get_by_role("alert")).to_contain_text("trying again")
    page.route(f"**/clips/{visitor.items[-3]}.wav", lambda route: route.continue_())
    answer_in_a_hurry(page, "1")
    expect(page.locator(".listen .play")).to_have_text("Loading…")


def test_sounds_come_one_by_one_in_the_order_of_need_and_well_ahead(page, client, running):
    held = []
    page.route("**/clips/*", lambda route: held.append(route))
    visitor = resume_near_the_end(page, client, running, 9)
    expect(page.locator(".listen .play")).to_have_text("Loading…")
    order = visitor.items[3:4]
    for block, items in (("material", visitor.items[4:8]), ("height", visitor.items[8:])):
        order += [clip.item for clip in running.design.select("example", block)] + items
    for item in order[:11]:
        assert [Path(route.request.url).stem for route in held] == [item]
        with page.expect_request("**/clips/*"):
            held.pop().continue_()
        page.wait_for_timeout(20)  # for any request that should not come yet
    page.unroute_all(behavior="ignoreErrors")


def test_text_is_compressed_and_sounds_are_not(client, running):
    clip = running.design.select("test")[0]
    paths = ["", "api/study", "api/shapes/torus", "static/vendor/jspsych/index.browser.min.js"]
    for path in [*paths, f"clips/{clip.item}.wav", "api/checks/antiphase-example.wav"]:
        packed, plain = (client.get(path, headers={"Accept-Encoding": e}) for e in ("gzip", ""))
        assert packed.content == plain.content
        assert plain.num_bytes_downloaded == len(plain.content)
        share = packed.num_bytes_downloaded / len(plain.content)
        assert share < 0.5 if path in paths else share == 1


def test_a_browser_without_a_sound_device_says_so(page, running):
    page.clock.install()
    page.add_init_script("AudioContext.prototype.resume = () => new Promise(() => {})")
    page.goto(running.url)
    press(page, "I agree")
    page.locator(".play[data-state=ready]").first.click()
    page.clock.fast_forward(3000)
    expect(page.get_by_role("alert")).to_contain_text("Connect your headphones")


def test_an_answer_waits_for_a_restarted_server(study, page):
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
    add_questionnaire(study)
    with services.served(services.MTurk()) as mturk:
        edit(study, 'service = "link"', f'service = "mturk"\nsubmit_to = "{mturk.address}"')
        with serving(study) as running:
            page.goto(f"{running.url}?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
            shows(page, "Accept the HIT to begin")
            # A frame of another origin, in which the browser allows no storage.
            page.add_init_script(
                "Object.defineProperty(window, 'localStorage', { get() { throw 1; } })"
            )
            address = f"{running.url}?workerId=A1&assignmentId=X1&turkSubmitTo={mturk.address}/"
            page.goto(f"{running.url.replace('127.0.0.1', 'localhost')}healthz")
            page.set_content(
                f'<iframe src="{address}" width="300" height="600" '
                'sandbox="allow-scripts allow-forms allow-same-origin"></iframe>'
            )
            frame = page.frames[1]
            frame.keyboard = page.keyboard
            press(frame, "I agree", touch)
            hear_all(frame, 2, "Continue", touch)
            for _ in range(2):
                hear_all(frame, 1, "Start the check", touch)
                for _ in range(6):
                    answer_in_a_hurry(frame, lambda sound: str(listen_to_check(sound)))
            press(frame, "Hear examples", touch)
            hear_all(frame, 2, "Start", touch)
            expect(frame.get_by_role("button", name="I heard beeps")).to_be_disabled()
            audit(frame)
            for _ in range(5):
                answer_in_a_hurry(frame, lambda sound: "" if sound[:4000].any() else "135")
            frame.get_by_role("radio", name="Yes").check()
            frame.get_by_role("textbox").fill("1 2 p")
            press(frame, "Finish", touch)
            expect(frame.locator(".code")).to_be_visible()
            frame.goto(address)  # the exit can be visited again
            with frame.expect_navigation():
                press(frame, "Submit the HIT", touch)
    assert [form["assignmentId"] for form in mturk.submitted] == [["X1"]]
    assert sql(
        study, "SELECT status, missed_catches, browser LIKE '%Chrome%' FROM participants"
    ) == [("finished", 0, 1)]
    assert sql(study, "SELECT data FROM records WHERE step = 'questionnaire'") == [
        ('{"ears": "Yes", "more": "1 2 p"}',)
    ]
    assert page.context.cookies() == []


def test_someone_from_prolific_who_fails_the_check_by_touch_is_sent_back(study, page):
    edit(study, "headphones = []", 'headphones = ["antiphase"]')
    edit(study, 'service = "link"', 'service = "prolific"')
    with serving(study) as running:
        page.goto(f"{running.url}?PROLIFIC_PID=P1&SESSION_ID=S1")
        press(page, "I agree", touch)
        hear_all(page, 2, "Continue", touch)
        hear_all(page, 1, "Start the check", touch)
        for number in range(1, 7):
            expect(page.get_by_text(f"{number} of 6")).to_be_visible()
            page.locator(".play[data-state=ready]").tap()
            page.get_by_text("First").tap()
            press(page, "Next", touch)
        shows(page, "The headphone check was not passed")
        code = page.locator(".code").text_content()
        link = page.get_by_role("link", name="Back to Prolific")
        expect(link).to_have_attribute("href", re.compile(f"complete\\?cc={code}$"))
    assert sql(study, "SELECT status FROM participants") == [("screened_out",)]


def test_a_preview_can_skip_the_checks_and_has_no_keys_beyond_nine(study, page):
    edit(study, "headphones = []", 'headphones = ["huggins"]')
    shapes = list(SHAPES)[:10]
    block = f'[blocks.solid]\nquestion = "Which?"\nlatent = "shape"\noptions = {shapes}\n'
    file = study / "study.toml"
    text = re.sub(r"(?s)\[blocks.shape\].*?(?=\[assignment)", block, file.read_text("utf-8"))
    file.write_text(text.replace("[assignment]", "clips = 10\nexamples = 2\n[assignment]"), "utf-8")
    with serving(study) as running:
        page.set_viewport_size({"width": 640, "height": 320})
        page.goto(f"{running.url}?preview={running.sign('preview')}")
        press(page, "I agree")
        hear_all(page, 2, "Continue")
        press(page, "Skip the checks")
        press(page, "Hear examples")
        hear_all(page, 2, "Start")
        expect(page.get_by_role("radio")).to_have_count(10)
        expect(page.locator(".option kbd")).to_have_text(list("123456789"))
        audit(page)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_dashboard_keeps_itself_current_and_keeps_the_focus(page, client, running):
    page.clock.install()
    page.set_extra_http_headers(
        {"Authorization": f"Basic {b64encode(b':' + running.sign('dashboard').encode()).decode()}"}
    )
    page.goto(f"{running.url}dashboard/")
    expect(page.get_by_text("0 usable of 50")).to_be_visible()
    Visitor(client).finish()
    people = page.locator(".card").last
    people.focus()
    page.clock.fast_forward(5000)
    shows(page, "1 usable of 50")
    expect(people).to_be_focused()
    page.get_by_role("link", name="Clips").click()
    shows(page, "Back to the dashboard")


def test_declining_stores_nothing_and_new_starts_the_next_person_until_it_is_full(study, page):
    edit(study, "participants = 50", "participants = 2")
    with serving(study) as running:
        page.goto(running.url)
        press(page, "I do not agree")
        shows(page, "Nothing has been stored")
        assert sql(study, "SELECT * FROM participants") == []
        for people in (1, 2):
            page.goto(f"{running.url}?new")
            page.get_by_role("button", name="I agree").click()
            expect(page.get_by_text("Set your volume")).to_be_visible()
            page.reload()
            expect(page.get_by_text("Set your volume")).to_be_visible()
            assert sql(study, "SELECT count(*) FROM participants") == [(people,)]
        page.goto(f"{running.url}?new")
        press(page, "I agree")
        shows(page, "This study is full")


def test_the_box_study_by_keyboard_on_a_phone_reaches_sql_and_the_report(box_study, page):
    with serving(box_study) as running:
        page.goto(running.url)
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
    audit(page)
