// The pages around the trials. Each function returns what the page plugin shows.

import { build, capitalised, paragraphs } from "./dom.js";
import { Player } from "./player.js";
import { fallAnimation, picture } from "./solids.js";

export function consentPage(study) {
  return build("consent", { text: paragraphs(study.consent), minutes: String(study.minutes) });
}

export function volumePage(study) {
  const cards = ["Loud sound", "Faint sound"].map((name, index) => {
    const player = new Player(study.volume[index], name);
    return { player, ...build("example", { labels: paragraphs([name]), player: player.button }) };
  });
  return withPlayers("volume", cards, {});
}

export function instructionsPage(block) {
  const attributes = block.tasks
    .filter((task) => task.explanation)
    .map(({ label, explanation, options, pictures }) => {
      const groups = options.map((option) => {
        const shapes = pictures[option].map(picture);
        return build("pictures", { option: capitalised(option), shapes }).root;
      });
      return build("attribute", { label, explanation, groups }).root;
    });
  const text = paragraphs(block.instructions);
  return build("instructions", { title: block.title, text, attributes });
}

export function examplesPage(block) {
  const cards = block.examples.map((example) => exampleCard(block, example));
  return withPlayers("examples", cards, { title: block.title });
}

export function exampleCard(block, { item, truths, shape, fall }) {
  const labels = block.tasks.map(({ name, label }) =>
    block.tasks.length > 1 ? `${label}: ${truths[name]}` : capitalised(truths[name]),
  );
  const player = new Player(item, `example: ${labels.join(", ")}`);
  const shown = fall ? fallAnimation(shape, fall, player) : shape ? picture(shape) : [];
  const contents = { picture: shown, labels: paragraphs(labels), player: player.button };
  return { player, ...build("example", contents) };
}

function withPlayers(template, cards, contents) {
  const page = build(template, { ...contents, players: cards.map((card) => card.root) });
  return { ...page, players: cards.map((card) => card.player) };
}
