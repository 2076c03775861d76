// A button that plays one sound and knows whether it has been heard.

import { load, play } from "./audio.js";
import { build } from "./dom.js";

export class Player extends EventTarget {
  plays = 0;
  heard = false;
  firstStartedAt = null;
  #buffer;
  #label;
  #name;

  /** Emits "play", with `detail` as `play` returns it, and "heard". */
  constructor(sound, name) {
    super();
    const { root, slots } = build("player");
    this.button = root;
    this.#label = slots.label;
    this.#name = name;
    this.#show("loading");
    root.addEventListener("click", () => this.#play());
    load(sound).then((buffer) => {
      this.#buffer = buffer;
      this.#show("ready");
    });
  }

  async #play() {
    if (!this.#buffer) return;
    const playback = play(this.#buffer);
    const turn = ++this.plays;
    this.firstStartedAt ??= playback.startedAt;
    this.#show("playing");
    this.dispatchEvent(new CustomEvent("play", { detail: playback }));
    const complete = await playback.ended;
    if (turn !== this.plays) return;
    this.heard ||= complete;
    this.#show(this.heard ? "heard" : "ready");
    if (complete) this.dispatchEvent(new Event("heard"));
  }

  #show(state) {
    const labels = { loading: "Loading…", ready: "Play", playing: "Playing…", heard: "Replay" };
    this.button.dataset.state = state;
    this.#label.textContent = labels[state];
    this.button.setAttribute("aria-label", `${labels[state]} ${this.#name}`);
    this.button.setAttribute("aria-disabled", state === "loading");
  }
}
