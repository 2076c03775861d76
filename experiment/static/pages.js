// The pages around the trials. Each function returns what the page plugin shows.

import { clip } from "./audio.js";
import { build, capitalised, formatted, paragraphs } from "./dom.js";
import { Player } from "./player.js";
import { choice } from "./questions.js";
import { fallAnimation, picture } from "./solids.js";

export function consentPage(study) {
  return build("consent", { text: formatted(study.consent), minutes: String(study.minutes) });
}

export function volumePage(sounds) {
  const cards = ["Loud sound", "Faint sound"].map((name, index) => {
    const player = new Player(sounds[index], name);
    return { player, ...build("example", { labels: paragraphs([name]), player: player.button }) };
  });
  return withPlayers("volume", cards, {});
}

export function instructionsPage(block, beeps) {
  const attributes = block.tasks
    .filter((task) => task.explanation)
    .map(({ label, explanation, options, pictures }) => {
      const groups = options.map((option) => {
        const shapes = pictures[option].map(picture);
        return build("pictures", { option: capitalised(option), shapes }).root;
      });
      return build("attribute", { label, explanation, groups }).root;
    });
  const text = formatted(block.instructions);
  const page = build("instructions", { title: block.title, text, attributes });
  page.slots.beeps.hidden = !beeps;
  return page;
}

export function examplesPage(block) {
  const cards = block.examples.map((example) => exampleCard(block, example));
  return withPlayers("examples", cards, { title: block.title });
}

export function exampleCard(block, { item, truths, shape, fall }) {
  const labels = block.tasks.map(({ name, label }) =>
    block.tasks.length > 1 ? `${label}: ${truths[name]}` : capitalised(truths[name]),
  );
  const player = new Player(clip(item), `example: ${labels.join(", ")}`);
  const shown = fall ? fallAnimation(shape, fall, player) : shape ? picture(shape) : [];
  const contents = { picture: shown, labels: paragraphs(labels), player: player.button };
  return { player, ...build("example", contents) };
}

export function headphonesPage(check, example, maySkip) {
  const player = new Player(example, "the example");
  const page = withPlayers("headphones", [{ player, root: player.button }], {
    text: check.instructions,
  });
  page.slots.again.hidden = check.number === 1;
  page.slots.skip.hidden = !maySkip;
  return page;
}

export function questionnairePage(questions) {
  const form = questions.map(({ name, question, options, longest }) => {
    if (options.length > 0) return choice(name, question, options);
    const { root, slots } = build("free-text", { question });
    Object.assign(slots.reply, { name, maxLength: longest });
    return root;
  });
  return build("questionnaire", { form });
}

export function exitPage({ stage, observer, exit = { text: "You can close this page." } }) {
  const { text, code = "", button = "" } = exit;
  const page = build("exit", { observer, text, code, link: button, submit: button });
  const { slots } = page;
  for (const outcome of ["finished", "screened_out"]) slots[outcome].hidden = outcome !== stage;
  slots.code.hidden = !code;
  Object.assign(slots.link, { hidden: !exit.link, href: exit.link ?? "" });
  slots.submit.hidden = !exit.form;
  if (exit.form) slots.form.action = exit.form.action;
  for (const [name, value] of Object.entries(exit.form?.fields ?? {})) {
    slots.form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  return page;
}

function withPlayers(template, cards, contents) {
  const page = build(template, { ...contents, players: cards.map((card) => card.root) });
  return { ...page, players: cards.map((card) => card.player) };
}
