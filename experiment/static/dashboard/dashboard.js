// Keeps the dashboard's numbers current.

import { request } from "../network.js";

const EVERY_MS = 5000;

const cardsOf = (page) => page.querySelectorAll(".card");

for (;;) {
  await new Promise((wake) => setTimeout(wake, EVERY_MS));
  if (document.hidden) continue;
  const html = await request(location.href, {}, (response) => response.text());
  const fresh = cardsOf(new DOMParser().parseFromString(html, "text/html"));
  // The cards themselves stay, and so keep the focus and how far they are scrolled.
  cardsOf(document).forEach((card, index) => card.replaceChildren(...fresh[index].childNodes));
}
