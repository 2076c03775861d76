// The timeline: consent, volume, then each block's instructions, examples and trials.

import { load } from "./audio.js";
import { build, notify } from "./dom.js";
import { request } from "./network.js";
import { consentPage, examplesPage, instructionsPage, volumePage } from "./pages.js";
import { Participant } from "./participant.js";
import { ListenPlugin } from "./plugin-listen.js";
import { PagePlugin } from "./plugin-page.js";

const LOAD_AHEAD = 2;

window.addEventListener("unhandledrejection", () => {
  notify("Something went wrong. Your answers so far are kept: please reload the page.");
});

const study = await request("api/study");
const participant = new Participant(study.key);
let place = await participant.place();

const page = (make, hooks = {}) => ({ type: PagePlugin, page: make, ...hooks });

function showProgress(label) {
  const answered = place.trials.filter((trial) => trial.answered).length;
  const bar = document.getElementById("progress");
  Object.assign(bar, { hidden: false, max: place.trials.length, value: answered });
  document.getElementById("place").textContent = label;
}

function blockTimeline(block, index) {
  const trials = place.trials.filter((trial) => trial.block === block.name);
  const open = trials.filter((trial) => !trial.answered);

  function arriveAt(position) {
    showProgress(`Part ${index + 1} of ${study.blocks.length}`);
    for (const { item } of open.slice(position, position + 1 + LOAD_AHEAD)) load(item);
  }

  const introduction = [
    page(() => instructionsPage(block), { on_start: () => arriveAt(0) }),
    page(() => examplesPage(block)),
  ];
  const listening = open.map((trial, position) => ({
    type: ListenPlugin,
    item: trial.item,
    block,
    title: `${block.title}: sound ${trials.indexOf(trial) + 1} of ${trials.length}`,
    on_start: () => arriveAt(position),
    async save(data) {
      await participant.save(data);
      trial.answered = true;
    },
  }));
  return open.length === trials.length ? [...introduction, ...listening] : listening;
}

function studyTimeline() {
  const answered = place.trials.filter((trial) => trial.answered).length;
  const opening = page(() => (answered ? build("resume") : volumePage(study)));
  const finish = page(() => build("finish", { observer: place.observer }), {
    on_start: () => showProgress("Finished"),
  });
  if (answered === place.trials.length) return [finish];
  return [opening, ...study.blocks.flatMap(blockTimeline), finish];
}

// jsPsych reads its timeline as it goes, so the trials can be added once the server has dealt them.
const timeline = place ? studyTimeline() : [page(() => consentPage(study), { on_finish: decide })];

async function decide({ response }) {
  if (response === "agree") place = await participant.enrol();
  timeline.push(...(place ? studyTimeline() : [page(() => build("declined"))]));
}

await initJsPsych({ display_element: "stage", use_webaudio: false }).run(timeline);
