// Loading and playing sounds, one at a time.

import { notify } from "./dom.js";
import { request } from "./network.js";

const KEPT_SOUNDS = 32;
const SOUNDS_AHEAD = 12;
const WAIT_FOR_DEVICE_MS = 3000;
const NO_DEVICE = "No sound can be played. Connect your headphones, then reload the page.";

const loaded = new Map();
let lastInLine = Promise.resolve();
let upcoming;
let context;
let playing;

function audioContext() {
  // At the clips' own rate, decoding gives back exactly the samples of the file.
  return (context ??= new AudioContext({ sampleRate: 44100 }));
}

/** Seconds on the audio clock. */
export function now() {
  return audioContext().currentTime;
}

/** Seconds between a sample's turn on the audio clock and its leaving the speakers. */
export function latency() {
  return audioContext().outputLatency || 0;
}

/** A sound is its `path`, and any `headers` that the request for it needs. */
export function clip(item) {
  return { path: `clips/${item}.wav` };
}

/** Sounds come one after another. Sharing a slow link, they would all come late. */
export function load({ path, headers }) {
  const decode = async (response) => audioContext().decodeAudioData(await response.arrayBuffer());
  const download = () => request(path, { headers }, decode);
  const buffer = loaded.get(path) ?? (lastInLine = lastInLine.then(download, download));
  loaded.delete(path); // so that the one unused for longest is first
  loaded.set(path, buffer);
  if (loaded.size > KEPT_SOUNDS) loaded.delete(loaded.keys().next().value);
  return buffer;
}

/** Load the first of the sounds to come, giving way to any that a page asks for meanwhile. */
export async function loadAhead(sounds) {
  upcoming = sounds;
  for (const sound of sounds.slice(0, SOUNDS_AHEAD)) {
    // A refusal matters only to the page that plays the sound.
    if (upcoming === sounds) await load(sound).catch(() => {});
  }
}

/** Without a sound device, Firefox neither starts nor says why. */
async function wake() {
  const timer = setTimeout(() => notify(NO_DEVICE), WAIT_FOR_DEVICE_MS);
  await audioContext().resume();
  clearTimeout(timer);
  notify(NO_DEVICE, false);
}

/**
 * Start a buffer, cutting off any other. Call it inside a click or key press, as Safari demands.
 * `ended` resolves with whether the clip was played to its end.
 */
export function play(buffer) {
  stop();
  wake();
  // Lets an iPhone play although its ringer switch is off.
  if (navigator.audioSession) navigator.audioSession.type = "playback";
  const source = new AudioBufferSourceNode(audioContext(), { buffer });
  source.connect(audioContext().destination);
  const ended = new Promise((resolve) => {
    source.onended = () => resolve(true);
    playing = { source, resolve };
  });
  source.start();
  return { startedAt: now(), ended };
}

export function stop() {
  playing?.resolve(false);
  playing?.source.stop();
  playing = undefined;
}
