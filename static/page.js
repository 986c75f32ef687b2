// Small behaviours that any page may ask for with a data attribute.
"use strict";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-unfold]")) {
    const folded = target.closest(".card").querySelector(".scroll, .events").classList.toggle("folded");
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
  const mistaken = document.querySelector("[aria-invalid=true]");
  mistaken?.focus();
  mistaken?.scrollIntoView({ block: "center" });
});
