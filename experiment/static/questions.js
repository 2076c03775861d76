// The questions about one clip, and the number keys that answer them.

import { build, capitalised } from "./dom.js";

const LAST_KEY = 9;

/** A group of radio buttons, whose number keys count from any `firstKey`. */
export function choice(name, question, values, firstKey = Infinity) {
  const options = values.map((value, index) => {
    const key = firstKey + index;
    const { root, slots } = build("option", { label: capitalised(value), key });
    Object.assign(root.querySelector("input"), { name, value });
    if (key > LAST_KEY) slots.key.remove();
    return root;
  });
  return build("question", { question, options }).root;
}

const picked = (fieldset) => fieldset.querySelector(":checked")?.value;

export class Questions {
  #asked;
  #lastKeyed;

  /** A task with `picks` gets a group for each. They share their keys, and take them in turn. */
  constructor(tasks) {
    let keys = 0;
    this.#asked = tasks.map(({ name, question, options, picks = [], choices }) => {
      const [first, values] = [keys + 1, picks.length > 0 ? choices : options];
      keys += values.length;
      const groups = (picks.length > 0 ? picks : [question]).map((legend, index) =>
        choice(`${name} ${index}`, legend, values, first),
      );
      const element = picks.length > 0 ? build("picks", { question, groups }).root : groups[0];
      return { name, groups, element, first, last: keys };
    });
    this.elements = this.#asked.map(({ element }) => element);
    this.fieldsets = this.#asked.flatMap(({ groups }) => groups);
  }

  get complete() {
    return this.fieldsets.every(picked);
  }

  /** The chosen option by task. Picks are sorted and joined, as in "bronze+wood+wood". */
  get responses() {
    return Object.fromEntries(
      this.#asked.map(({ name, groups }) => [name, groups.map(picked).sort().join("+")]),
    );
  }

  /** The radio button that a number key stands for now, if any. */
  optionFor(key) {
    const task = this.#asked.find(({ first, last }) => first <= key && key <= last);
    if (!task) return undefined;
    const next = task.groups[(task.groups.indexOf(this.#lastKeyed) + 1) % task.groups.length];
    this.#lastKeyed = task.groups.find((group) => !picked(group)) ?? next;
    return this.#lastKeyed.querySelectorAll("input")[key - task.first];
  }
}
