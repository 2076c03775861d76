// Loading and playing clips, one at a time.

import { request } from "./network.js";

const KEPT_CLIPS = 32;
const loaded = new Map();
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

/** A clip by its item, or any other sound by its `path` and the `headers` that it needs. */
export function load(item, { path = `clips/${item}.wav`, headers } = {}) {
  if (!loaded.has(item)) {
    const decode = async (response) => audioContext().decodeAudioData(await response.arrayBuffer());
    loaded.set(item, request(path, { headers }, decode));
    if (loaded.size > KEPT_CLIPS) loaded.delete(loaded.keys().next().value);
  }
  return loaded.get(item);
}

/**
 * Start a buffer, cutting off any other. Call it inside a click or key press, as Safari demands.
 * `ended` resolves with whether the clip was played to its end.
 */
export function play(buffer) {
  stop();
  audioContext().resume();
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
