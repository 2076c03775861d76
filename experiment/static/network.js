// Requests that are repeated until the server has answered them.

import { notify } from "./dom.js";

const TIMEOUT_MS = 30000;
const LONGEST_PAUSE_MS = 4000;
const RETRYING = "No connection. Please keep this page open: it is trying again.";

let failing = 0;

export class Refused extends Error {
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** Resolves with `read(response)`. Rejects only if the server refuses the request itself. */
export async function request(path, options = {}, read = (response) => response.json()) {
  let failures = 0;
  try {
    for (;;) {
      const limit = new AbortController();
      // Each attempt may take longer than the last, so a slow link gets through in the end.
      const timer = setTimeout(() => limit.abort(), TIMEOUT_MS * (failures + 1));
      try {
        const response = await fetch(path, { ...options, signal: limit.signal });
        if (response.ok) return await read(response);
        const passing = response.status >= 500 || [408, 429].includes(response.status);
        if (!passing) {
          const { error } = await response.json().catch(() => ({}));
          throw new Refused(response.status, error ?? `${path} was refused`);
        }
      } catch (error) {
        if (error instanceof Refused) throw error;
      } finally {
        clearTimeout(timer);
      }
      if (failures++ === 0) failing++;
      notify(RETRYING);
      await new Promise((wake) => setTimeout(wake, Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS)));
    }
  } finally {
    if (failures > 0 && --failing === 0) notify(RETRYING, false);
  }
}
