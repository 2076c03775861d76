// A jsPsych plugin: play a clip, replay it at will, and answer once it has been heard.

import { now, stop } from "./audio.js";
import { build } from "./dom.js";
import { exampleCard } from "./pages.js";
import { Player } from "./player.js";
import { Questions } from "./questions.js";

const { ParameterType } = jsPsychModule;

export class ListenPlugin {
  static info = {
    name: "clonk-listen",
    version: "1.0.0",
    parameters: {
      /** What is played, as `load` takes it. */
      sound: { type: ParameterType.OBJECT, default: undefined },
      /** The block, as the server describes it: its tasks, examples and anchors. */
      block: { type: ParameterType.OBJECT, default: undefined },
      /** The page's heading. */
      title: { type: ParameterType.STRING, default: undefined },
      /** Whether "I heard beeps" is on offer. */
      beeps: { type: ParameterType.BOOL, default: false },
      /** Takes the data, and resolves once they are safe. */
      save: { type: ParameterType.FUNCTION, default: undefined },
    },
    data: {
      /** The chosen option, by task. Empty for "I heard beeps". */
      responses: { type: ParameterType.OBJECT },
      /** Milliseconds on the audio clock from the start of the first play to the answer. */
      rt_ms: { type: ParameterType.INT },
      /** How often the clip was started. */
      plays: { type: ParameterType.INT },
      /** How often the participant went to another tab or window. */
      focus_losses: { type: ParameterType.INT },
    },
  };

  async trial(display, { sound, block, title, beeps, save }) {
    const player = new Player(sound, "the sound");
    const questions = new Questions(block.tasks);
    let focus_losses = 0;
    const anchors = block.examples.slice(0, block.anchors).map((e) => exampleCard(block, e).root);
    const contents = { title, player: player.button, questions: questions.elements, anchors };
    const { root: form, slots } = build("trial", contents);

    function update() {
      for (const fieldset of questions.fieldsets) fieldset.disabled = !player.heard;
      slots.beeps.disabled = !player.heard;
      slots.next.disabled = !questions.complete;
      slots.waiting.textContent = player.heard ? "" : "You can answer once the sound has ended.";
    }

    function shortcut(event) {
      if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key.toLowerCase() === "p") player.button.click();
      const option = player.heard && questions.optionFor(Number(event.key));
      if (option) {
        option.click();
        (slots.next.disabled ? option : slots.next).focus();
      }
    }

    const over = new AbortController();
    slots.beeps.hidden = !beeps;
    slots.compare.hidden = anchors.length === 0;
    player.addEventListener("heard", update);
    form.addEventListener("change", update);
    document.addEventListener("keydown", shortcut, { signal: over.signal });
    window.addEventListener("blur", () => focus_losses++, { signal: over.signal });
    update();
    display.replaceChildren(form);
    window.scrollTo(0, 0);
    player.button.focus();

    const responses = await new Promise((answer) => {
      slots.beeps.addEventListener("click", () => answer({}));
      form.addEventListener("submit", (event) => {
        event.preventDefault();
        answer(questions.responses);
      });
    });
    const rt_ms = Math.round(1000 * (now() - player.firstStartedAt));
    const data = { responses, rt_ms, plays: player.plays, focus_losses };
    stop();
    over.abort();
    form.inert = true;
    slots.waiting.textContent = "Saving…";
    await save(data);
    return data;
  }
}
