"""The experiment in real Firefox, with real audio decoding and playback."""

import gc
import os
import shutil

import pytest
from browsers import KEYS, WATCH_AUDIO, add_questionnaire, assert_keys_were_stored, is_clip, samples
from conftest import edit, listen_to_check, sql

from clonk.server import serving

# Mozilla's driver imports telnetlib, and leaves sockets open while it waits for Firefox.
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*telnetlib:DeprecationWarning", "ignore::ResourceWarning"
)


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    driver = Marionette(
        app="fxdesktop",
        bin=shutil.which(os.environ.get("FIREFOX", "firefox")),
        headless=True,
        port=0,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        # Firefox's own stand-in for a sound card. It takes samples at the pace of a real one.
        prefs={"media.cubeb.force_mock_context": True},
    )
    try:
        driver.start_session({"timeouts": {"implicit": 15_000}})
        yield driver
    finally:
        driver.cleanup()
        gc.collect()  # so that no later test is warned of those sockets


def test_a_whole_study_reaches_sql(study, firefox):
    edit(study, "clips = 4", "clips = 2")
    edit(study, "headphones = []", 'headphones = ["huggins"]')
    add_questionnaire(study)

    def run(script):
        return firefox.execute_script(script, sandbox=None)

    def find(selector):
        return firefox.find_element("css selector", selector)

    def shown(text):
        return firefox.find_element("xpath", f"//main//*[normalize-space() = '{text}']")

    def hear_all(count, then):
        for index in range(1, count + 1):
            player = f"(//button[@class = 'play'])[{index}]"
            firefox.find_element("xpath", f"{player}[@data-state = 'ready']").click()
            firefox.find_element("xpath", f"{player}[@data-state = 'heard']")
        firefox.find_element("xpath", f"//button[. = '{then}']").click()

    def hear_trial(heading):
        shown(heading)
        find(".listen [data-state=ready]").send_keys("p")
        find(".listen [data-state=heard]")
        return samples(run("return lastSound()"))

    def type_and_enter(keys):
        firefox.actions.sequence("key", "keyboard").send_keys(f"{keys}\ue006").perform()

    played = []
    with serving(study) as running:
        firefox.navigate(running.url)
        run(WATCH_AUDIO)
        find("[value=agree]").click()
        hear_all(2, "Continue")
        hear_all(1, "Start the check")
        for number in range(1, 7):
            type_and_enter(listen_to_check(hear_trial(f"Headphone check: {number} of 6")))
        for block, keys in KEYS.items():
            shown(block)
            find(".primary").click()
            hear_all(2, "Start")
            for number in (1, 2):
                run(f"window.hurry = {int((block, number) != ('Height', 2))}")
                played.append(hear_trial(f"{block}: sound {number} of 2"))
                type_and_enter(keys)
        find("[value=Yes]").click()
        type_and_enter("")  # which must not send the form elsewhere
        find("textarea").send_keys("Très bien")
        find(".primary").click()
        code = find(".code").text

    assert sql(study, "SELECT status, assignment, browser LIKE '%Firefox%' FROM participants") == [
        ("finished", code, 1)
    ]
    assert_keys_were_stored(study)
    trials = sql(study, "SELECT DISTINCT item, rt_ms FROM answers ORDER BY trial")
    for sound, (item, _) in zip(played, trials, strict=True):
        assert is_clip(sound, study, item)
    assert trials[-1][1] >= 2990
    replies = "SELECT data ->> 'ears', data ->> 'more' FROM records WHERE step = 'questionnaire'"
    assert sql(study, replies) == [("Yes", "Très bien")]
