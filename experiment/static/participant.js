// The participant's record on the server, and the queue of what has yet to reach it.

import { Refused, request } from "./network.js";
import { store } from "./store.js";

const WAIT_FOR_SAVE_MS = 500;

function newToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Participant {
  kind;
  #query;
  #key;
  #token;
  #sending = Promise.resolve();

  /** Tell the server who has come. Nothing is stored there yet. */
  async arrive(studyKey) {
    const address = new URL(location);
    this.#query = Object.fromEntries(address.searchParams);
    const { kind, token } = await this.#send("POST", "api/arrival", { query: this.#query });
    this.kind = kind;
    this.#key = `clonk-${studyKey}-${kind}`;
    if (address.searchParams.has("new")) {
      // On a shared computer, ?new starts the next person. A reload must not do so again.
      address.searchParams.delete("new");
      history.replaceState(null, "", address);
      store.remove(this.#key);
    }
    this.#token = token ?? store.get(this.#key);
  }

  /** Where they stand once the queue is empty, or null if they have not enrolled. */
  async progress() {
    if (!this.#token) return null;
    try {
      await this.#flush();
      return await this.#send("POST", "api/progress", { query: this.#query });
    } catch (error) {
      if (error instanceof Refused && error.status === 401) return null;
      throw error;
    }
  }

  async enrol() {
    if (!this.#token) {
      // Another tab may have enrolled since this one loaded.
      this.#token = store.get(this.#key) ?? newToken();
      store.set(this.#key, this.#token);
    }
    await this.#send("PUT", "api/participant", { query: this.#query });
  }

  /** Queue a save, and wait for its commit unless the connection is poor. It survives a reload. */
  save(path, body) {
    // One entry for each save, so that tabs never overwrite each other's.
    const entry = `${this.#queue}${Date.now()}-${newToken().slice(0, 6)}`;
    store.set(entry, JSON.stringify({ path, body }));
    const impatient = new Promise((wake) => setTimeout(wake, WAIT_FOR_SAVE_MS));
    return Promise.race([this.#flush(), impatient]);
  }

  get headers() {
    return { Authorization: `Bearer ${this.#token}` };
  }

  get #queue() {
    return `clonk-unsent-${this.#token}-`;
  }

  #flush() {
    const sendAll = async () => {
      for (const entry of store.keys().filter((key) => key.startsWith(this.#queue)).sort()) {
        const queued = JSON.parse(store.get(entry));
        try {
          if (queued) await this.#send("POST", queued.path, queued.body);
        } catch (error) {
          // The server will never take this one. It asks again for whatever it lacks.
          if (error.status !== 400) throw error;
        }
        store.remove(entry);
      }
    };
    return (this.#sending = this.#sending.then(sendAll, sendAll));
  }

  #send(method, path, body) {
    const headers = { ...this.headers, "Content-Type": "application/json" };
    return request(path, { method, headers, body: JSON.stringify(body) });
  }
}
