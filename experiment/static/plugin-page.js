// A jsPsych plugin: a page that ends at the press of a button, once its clips have been heard.

import { stop } from "./audio.js";

const { ParameterType } = jsPsychModule;

export class PagePlugin {
  static info = {
    name: "clonk-page",
    version: "1.0.0",
    parameters: {
      /** Returns the page's `root`, its `slots` and any `players` that must be heard. */
      page: { type: ParameterType.FUNCTION, default: undefined },
      /** Returns a promise that ends the page, for a page without buttons. */
      until: { type: ParameterType.FUNCTION, default: null },
    },
    data: {
      /** The value of the button that was pressed. */
      response: { type: ParameterType.STRING },
      /** What was entered in the page's form, by name. */
      replies: { type: ParameterType.OBJECT },
    },
  };

  trial(display, { page, until }) {
    const { root, slots, players = [] } = page();
    const buttons = root.querySelectorAll("button[value]");
    display.replaceChildren(root);
    window.scrollTo(0, 0);
    root.querySelector("h1").focus();

    function update() {
      const waiting = players.some((player) => !player.heard);
      for (const button of buttons) button.disabled = waiting && !("always" in button.dataset);
      if (slots.waiting) slots.waiting.hidden = !waiting;
    }
    for (const player of players) player.addEventListener("heard", update);
    update();

    if (until) return until().then(() => ({}));
    return new Promise((finish) => {
      for (const button of buttons) {
        button.addEventListener("click", () => {
          stop();
          const replies = slots.form ? Object.fromEntries(new FormData(slots.form)) : {};
          finish({ response: button.value, replies });
        });
      }
    });
  }
}
