// The timeline. The server says which stage comes next, judging by what it has stored.

import { load } from "./audio.js";
import { build, notify } from "./dom.js";
import { Refused, request } from "./network.js";
import * as pages from "./pages.js";
import { Participant } from "./participant.js";
import { ListenPlugin } from "./plugin-listen.js";
import { PagePlugin } from "./plugin-page.js";

const LOAD_AHEAD = 2;
const INTERVALS = ["first", "second", "third"];

window.addEventListener("unhandledrejection", () => {
  notify("Something went wrong. Your answers so far are kept: please reload the page.");
});

const study = await request("api/study");
const participant = new Participant();
const timeline = [];
let volumeIsSet = false;

const page = (make, hooks = {}) => ({ type: PagePlugin, page: make, ...hooks });

function showProgress(label, done, total) {
  Object.assign(document.getElementById("progress"), { hidden: false, max: total, value: done });
  document.getElementById("place").textContent = label;
}

function volume() {
  const needed = volumeIsSet ? [] : [page(() => pages.volumePage(study))];
  volumeIsSet = true;
  return needed;
}

function headphones({ check, steps }) {
  const fetch = (step) => load(step, { path: `api/checks/${step}.wav`, headers: participant.headers });
  const tasks = [{ name: "interval", question: check.question, options: INTERVALS }];
  const open = steps.filter(({ answered }) => !answered).map(({ step }) => step);
  let skipped = false;

  const introduction = page(() => pages.headphonesPage(check, participant.kind !== "human"), {
    on_start: () => [`${check.check}-example`, open[0]].forEach(fetch),
    async on_finish({ response }) {
      skipped = response === "skip";
      if (skipped) await participant.save("api/checks/skip-headphones", { interval: 1 });
    },
  });
  const trials = open.map((step, position) => ({
    type: ListenPlugin,
    item: step,
    block: { tasks, examples: [], anchors: 0 },
    title: `Headphone check: ${steps.length - open.length + position + 1} of ${steps.length}`,
    on_start: () => open.slice(position, position + 2).forEach(fetch),
    save: ({ responses }) =>
      participant.save(`api/checks/${step}`, { interval: INTERVALS.indexOf(responses.interval) + 1 }),
  }));
  return [...volume(), introduction, { timeline: trials, conditional_function: () => !skipped }];
}

function trials({ trials: all }) {
  const blocks = study.blocks.filter(({ name }) => all.some((trial) => trial.block === name));

  function blockTimeline(block, index) {
    const own = all.filter((trial) => trial.block === block.name);
    const open = own.filter((trial) => !trial.answered);

    function arriveAt(position) {
      const answered = all.filter((trial) => trial.answered).length;
      showProgress(`Part ${index + 1} of ${blocks.length}`, answered, all.length);
      for (const { item } of open.slice(position, position + 1 + LOAD_AHEAD)) load(item);
    }

    const introduction = [
      page(() => pages.instructionsPage(block, study.beeps), { on_start: () => arriveAt(0) }),
      page(() => pages.examplesPage(block)),
    ];
    const listening = open.map((trial, position) => ({
      type: ListenPlugin,
      item: trial.item,
      block,
      beeps: study.beeps,
      title: `${block.title}: sound ${own.indexOf(trial) + 1} of ${own.length}`,
      on_start: () => arriveAt(position),
      save(data) {
        trial.answered = true;
        return participant.save("api/answers", data);
      },
    }));
    return open.length === own.length ? [...introduction, ...listening] : listening;
  }

  const begun = all.some((trial) => trial.answered);
  return [...(begun ? [page(() => build("resume"))] : volume()), ...blocks.flatMap(blockTimeline)];
}

function questionnaire() {
  return [
    page(() => pages.questionnairePage(study.questionnaire), {
      on_start: () => showProgress("Nearly done", 1, 1),
      on_finish: ({ replies }) => participant.save("api/questionnaire", { replies }),
    }),
  ];
}

function exit(progress) {
  const label = progress.stage === "finished" ? "Finished" : "Ended";
  return page(() => pages.exitPage(progress), { on_start: () => showProgress(label, 1, 1) });
}

function consent() {
  return page(() => pages.consentPage(study), {
    on_finish({ response }) {
      const declined = page(() => build("declined"));
      timeline.push(response === "agree" ? saving(() => participant.enrol()) : declined);
    },
  });
}

function saving(first) {
  return page(() => build("saving"), { until: () => nextStage(first) });
}

// jsPsych reads its timeline as it goes, so each stage can be added when the last one is stored.
async function nextStage(first) {
  try {
    await first?.();
    const progress = await participant.progress();
    const stage = progress && { headphones, trials, questionnaire }[progress.stage];
    if (stage) timeline.push(...stage(progress), saving());
    else if (progress) timeline.push(exit(progress));
    else timeline.push(consent());
  } catch (error) {
    if (!(error instanceof Refused && error.status === 403)) throw error;
    timeline.push(page(() => build("message", { text: error.message })));
  }
}

await nextStage(() => participant.arrive(study.key));
document.getElementById("preview").hidden = participant.kind !== "preview";
await initJsPsych({ display_element: "stage", use_webaudio: false }).run(timeline);
