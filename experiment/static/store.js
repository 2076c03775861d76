// What the browser keeps across a reload.

/** localStorage, or the address's fragment where a browser forbids that, as it may in a frame. */
function open() {
  try {
    localStorage.setItem("clonk", "");
    localStorage.removeItem("clonk");
    return {
      keys: () => Object.keys(localStorage),
      get: (key) => localStorage.getItem(key),
      set: (key, value) => localStorage.setItem(key, value),
      remove: (key) => localStorage.removeItem(key),
    };
  } catch {
    const kept = new URLSearchParams(location.hash.slice(1));
    const write = () => history.replaceState(null, "", `#${kept}`);
    return {
      keys: () => [...kept.keys()],
      get: (key) => kept.get(key),
      set: (key, value) => write(kept.set(key, value)),
      remove: (key) => write(kept.delete(key)),
    };
  }
}

export const store = open();
