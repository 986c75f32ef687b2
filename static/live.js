// Keeps a page current while jobs run. The server renders; this only swaps what has changed.
"use strict";

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

async function swapChangedParts() {
  const response = await fetch(location.href, { headers: { "X-Background": "1" } });
  if (!response.ok || response.redirected) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const shown = document.getElementById(part.id);
    if (shown?.dataset.part !== part.dataset.part) shown?.replaceWith(part);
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
