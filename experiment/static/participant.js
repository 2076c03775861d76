// The participant's record on the server, and what the browser keeps in order to find it again.

import { Refused, request } from "./network.js";

/** localStorage, or the address's fragment where a browser forbids that. Both survive a reload. */
function openStore() {
  try {
    localStorage.setItem("clonk", "");
    localStorage.removeItem("clonk");
    return localStorage;
  } catch {
    const kept = new URLSearchParams(location.hash.slice(1));
    return {
      getItem: (key) => kept.get(key),
      setItem(key, value) {
        kept.set(key, value);
        history.replaceState(null, "", `#${kept}`);
      },
    };
  }
}

function newToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Participant {
  #store = openStore();
  #key;
  #token;

  constructor(studyKey) {
    this.#key = `clonk-${studyKey}`;
    const address = new URL(location);
    if (address.searchParams.has("new")) {
      // On a shared computer, ?new starts the next person. A reload must not do so again.
      address.searchParams.delete("new");
      history.replaceState(null, "", address);
      this.#store.setItem(this.#key, "");
    }
    this.#token = this.#store.getItem(this.#key);
  }

  /** The pseudonym and trials of someone who has been here before, or null. */
  async place() {
    if (!this.#token) return null;
    try {
      const unsent = this.#store.getItem(this.#outbox);
      if (unsent) await this.save(JSON.parse(unsent));
      return await this.#send("GET", "api/participant");
    } catch (error) {
      if (error instanceof Refused && error.status === 401) return null;
      throw error;
    }
  }

  enrol() {
    // Another tab may have enrolled since this one loaded.
    this.#token = this.#store.getItem(this.#key) || newToken();
    this.#store.setItem(this.#key, this.#token);
    return this.#send("PUT", "api/participant", { kind: "human" });
  }

  /** Resolves once the server has committed the answer. Until then it survives a reload. */
  async save(answer) {
    this.#store.setItem(this.#outbox, JSON.stringify(answer));
    await this.#send("POST", "api/answers", answer);
    this.#store.setItem(this.#outbox, "");
  }

  get #outbox() {
    return `clonk-unsent-${this.#token}`;
  }

  #send(method, path, body) {
    const headers = { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" };
    return request(path, { method, headers, body: body && JSON.stringify(body) });
  }
}
