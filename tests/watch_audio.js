// Notes each sound that is started, and leaves the playing to the browser. While `hurry` is set,
// only the start of each is played.

window.hurry ??= true;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...args) {
  window.lastSource = this;
  window.lastStartedAt = this.context.currentTime;
  return start.apply(this, window.hurry ? [0, 0, 0.02] : args);
};

/** The last sound's channels, each as 32-bit floats in base 64. */
window.lastSound = () => {
  const { buffer } = window.lastSource;
  return Array.from({ length: buffer.numberOfChannels }, (_, channel) =>
    new Uint8Array(buffer.getChannelData(channel).buffer).toBase64(),
  );
};
