// Keeps a page current while jobs run. The server renders; this only swaps what has changed.
"use strict";

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

const identity = (node) =>
  node.tagName && [node.tagName, ...["id", "href", "action", "value"].map((name) => node.getAttribute(name))].join();

// Elements that both have stay in the page, and so keep the focus and stay open.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const old = [...shown.childNodes];
  for (const node of [...fresh.childNodes]) {
    const at = node.tagName ? old.findIndex((each) => identity(each) === identity(node)) : -1;
    if (at < 0) {
      shown.insertBefore(node, old[0] ?? null);
    } else {
      for (const gone of old.splice(0, at)) gone.remove();
      patch(old.shift(), node);
    }
  }
  for (const gone of old) gone.remove();
}

async function swapChangedParts() {
  const response = await fetch(location.href, { headers: { "X-Background": "1" } });
  if (!response.ok || response.redirected) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const shown = document.getElementById(part.id);
    if (!shown || shown.dataset.part === part.dataset.part) continue;
    // A chart is drawn once for each element.
    if (shown.querySelector(".chart")) shown.replaceWith(part);
    else patch(shown, part);
  }
  document.dispatchEvent(new Event("netsuit:changed"));
}

async function poll({ dataset }) {
  const response = await fetch(dataset.status);
  if (!response.ok || response.redirected) return location.reload();
  const { stamp, jobs } = await response.json();
  if (stamp !== dataset.stamp) {
    if (!("reload" in dataset)) return swapChangedParts();
    location.reload();
    return pause(60_000);
  }
  for (const { key, progress, step } of jobs) {
    const bar = document.querySelector(`[data-job="${key}"] progress`);
    if (!bar) continue;
    bar.value = progress;
    bar.nextElementSibling.textContent = step;
  }
}

(async () => {
  // Most jobs take a moment, so ask often at first and less often as time passes.
  for (let wait = 100; ; wait = Math.min(wait * 1.03, 2000)) {
    const polled = document.querySelector("[data-status]");
    if (!polled && !document.querySelector("[data-refresh]")) return;
    await pause(polled ? wait : 1000);
    // A failed request means that the server is restarting. The next one will tell.
    await (polled ? poll(polled) : swapChangedParts()).catch(() => pause(2000));
  }
})();
