// Small behaviours that any page may ask for in its markup.
"use strict";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-unfold]")) {
    const folded = target.closest(".card").querySelector(".scroll, .event-list").classList.toggle("folded");
    target.dataset.unfold ||= target.textContent;
    target.textContent = folded ? target.dataset.unfold : "Show fewer";
    target.ariaExpanded = String(!folded);
  }
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.matches("a")) menu.open = false;
  }
  if (target.matches("[data-copy]")) {
    const field = target.parentElement.querySelector("input[readonly]");
    field.select();
    // Outside HTTPS and localhost there is no clipboard, and the selection has to do.
    await navigator.clipboard?.writeText(field.value);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

// A double click sends a form once. Its second half may come while the first is under way,
// or land on a button of the next page.
const RESEND_MS = 5000;
const sentAt = new WeakMap();

document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  const question = form.dataset.confirm;
  const underWay = Date.now() - sentAt.get(form) < RESEND_MS;
  if (underWay || (question && !confirm(question))) event.preventDefault();
  else sentAt.set(form, Date.now());
});

document.addEventListener("DOMContentLoaded", () => {
  // Back and Reload then ask for the page, where the browser would offer to send the form again.
  if ("posted" in document.body.dataset) history.replaceState(null, "", location.href);
  const mistaken = document.querySelector("[aria-invalid=true]");
  mistaken?.focus();
  mistaken?.scrollIntoView({ block: "center" });
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector(".menu[open]");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A table that is wider than its card says so.
const tableWidths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const overflows = target.scrollWidth > target.clientWidth + 1;
    requestAnimationFrame(() => target.classList.toggle("overflows", overflows));
  }
});
const watchTables = () => document.querySelectorAll(".scroll").forEach((each) => tableWidths.observe(each));

// Where the contents lead within the page, they mark the part that is being read.
function markCurrentPart() {
  const links = [...document.querySelectorAll("#contents a[href^='#']")];
  const hasBegun = (link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3;
  const current = links.findLast(hasBegun) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
}

for (const start of [watchTables, markCurrentPart]) {
  document.addEventListener("DOMContentLoaded", start);
}
document.addEventListener("netsuit:changed", watchTables);
addEventListener("scroll", markCurrentPart, { passive: true });
