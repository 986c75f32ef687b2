// Small behaviours that any page may ask for with a data attribute.
"use strict";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-unfold]")) {
    const folded = target.closest(".card").querySelector(".scroll").classList.toggle("folded");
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

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
