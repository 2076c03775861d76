// Keeps the dashboard's numbers current.

import { request } from "./network.js";

const EVERY_MS = 5000;

for (;;) {
  await new Promise((wake) => setTimeout(wake, EVERY_MS));
  if (document.hidden) continue;
  const html = await request(location.href, {}, (response) => response.text());
  const fresh = new DOMParser().parseFromString(html, "text/html");
  document.getElementById("live").replaceWith(fresh.getElementById("live"));
}
