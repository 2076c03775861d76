// The timeline. The server says which stage comes next, judging by what it has stored.

import { clip, loadAhead } from "./audio.js";
import { build, notify } from "./dom.js";
import { Refused, request } from "./network.js";
import * as pages from "./pages.js";
import { Participant } from "./participant.js";
import { ListenPlugin } from "./plugin-listen.js";
import { PagePlugin } from "./plugin-page.js";

const INTERVALS = ["first", "second", "third"];

window.addEventListener("unhandledrejection", () => {
  notify("Something went wrong. Your answers so far are kept: please reload the page.");
});

const display = document.getElementById("stage");
const jsPsych = initJsPsych({ display_element: display, use_webaudio: false });
const participant = new Participant();
const study = await request("api/study");
const volumes = study.volume.map(clip);
const timeline = [];
let volumeIsSet = false;

const page = (make, more) => ({ type: PagePlugin, page: make, ...more });
const listen = (sound, more) => ({ type: ListenPlugin, sound, sounds: [sound], ...more });
const isOpen = (trial) => !trial.answered;

/** Steps that each start by loading their own `sounds`, and then those of the steps after. */
function loadingAhead(steps) {
  const loading = steps.map((step, index) => ({
    ...step,
    on_start() {
      step.on_start?.();
      loadAhead(steps.slice(index).flatMap(({ sounds = [] }) => sounds));
    },
  }));
  return { timeline: loading };
}

function showProgress(label, done, total) {
  Object.assign(document.getElementById("progress"), { hidden: false, max: total, value: done });
  document.getElementById("place").textContent = label;
}

function volume() {
  const needed = volumeIsSet ? [] : [page(() => pages.volumePage(volumes), { sounds: volumes })];
  volumeIsSet = true;
  return needed;
}

function headphones({ check, steps }) {
  const soundOf = (step) => ({ path: `api/checks/${step}.wav`, headers: participant.headers });
  const tasks = [{ name: "interval", question: check.question, options: INTERVALS }];
  const example = soundOf(`${check.check}-example`);

  const maySkip = participant.kind !== "human";
  const introduction = page(() => pages.headphonesPage(check, example, maySkip), {
    sounds: [example],
    async on_finish({ response }) {
      if (response !== "skip") return;
      jsPsych.abortCurrentTimeline();
      await participant.save("api/checks/skip-headphones", { interval: 1 });
    },
  });
  const listening = steps.filter(isOpen).map((trial) =>
    listen(soundOf(trial.step), {
      block: { tasks, examples: [], anchors: 0 },
      title: `Headphone check: ${steps.indexOf(trial) + 1} of ${steps.length}`,
      save({ responses }) {
        const interval = INTERVALS.indexOf(responses.interval) + 1;
        return participant.save(`api/checks/${trial.step}`, { interval });
      },
    }),
  );
  return [...volume(), introduction, ...listening];
}

function trials({ trials: all }) {
  const blocks = study.blocks.filter(({ name }) => all.some((trial) => trial.block === name));

  function blockSteps(block, index) {
    const own = all.filter((trial) => trial.block === block.name);

    function on_start() {
      const answered = all.length - all.filter(isOpen).length;
      showProgress(`Part ${index + 1} of ${blocks.length}`, answered, all.length);
    }

    const examples = block.examples.map(({ item }) => clip(item));
    const introduction = [
      page(() => pages.instructionsPage(block, study.beeps), { on_start }),
      page(() => pages.examplesPage(block), { sounds: examples }),
    ];
    const listening = own.filter(isOpen).map((trial) =>
      listen(clip(trial.item), {
        block,
        beeps: study.beeps,
        title: `${block.title}: sound ${own.indexOf(trial) + 1} of ${own.length}`,
        on_start,
        save(data) {
          trial.answered = true;
          return participant.save("api/answers", { item: trial.item, ...data });
        },
      }),
    );
    return own.every(isOpen) ? [...introduction, ...listening] : listening;
  }

  const opening = all.every(isOpen) ? volume() : [page(() => build("resume"))];
  return [...opening, ...blocks.flatMap(blockSteps)];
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
    on_start: () => loadAhead(volumes),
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
    if (stage) timeline.push(loadingAhead(stage(progress)), saving());
    else if (progress) timeline.push(exit(progress));
    else timeline.push(consent());
  } catch (error) {
    if (!(error instanceof Refused && error.status === 403)) throw error;
    timeline.push(page(() => build("message", { text: error.message })));
  }
}

await nextStage(() => participant.arrive(study.key));
document.getElementById("preview").hidden = participant.kind !== "preview";
display.replaceChildren();
await jsPsych.run(timeline);
