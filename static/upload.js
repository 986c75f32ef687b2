// Uploads as soon as files are chosen or dropped, and shows how far it is.
"use strict";

const form = document.getElementById("upload");
const picker = form.elements.files;
const bar = form.querySelector("progress");
const problem = form.querySelector(".problem");

function refuse(message) {
  problem.textContent = message;
  problem.hidden = false;
  bar.hidden = true;
  picker.value = "";
}

// Without a session, an upload may be redirected, refused or cut off.
async function fail(message) {
  const request = { method: "HEAD", redirect: "manual", headers: { "X-Background": "1" } };
  const home = await fetch(document.querySelector(".brand").href, request).catch(() => null);
  const signedOut = home?.type === "opaqueredirect";
  refuse(signedOut ? "Your session has ended. Reload the page to sign in, then upload again." : message);
}

function upload(files) {
  if (!bar.hidden) return;
  const { maxBytes, maxFiles } = form.dataset;
  if (files.length > maxFiles) return refuse(`That is more than the limit of ${maxFiles} files.`);
  if (files.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
    return refuse(`That is over the limit of ${maxBytes / 2 ** 30} GB. Try compressing it.`);
  }
  const body = new FormData();
  body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  for (const file of files) body.append("files", file);

  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onerror = () => fail("The upload did not get through. Check the connection.");
  request.onload = () => {
    const { url, detail } = request.response ?? {};
    if (url) location.assign(url);
    else fail(detail ?? `The server refused the upload (${request.status}). Reload the page and try again.`);
  };
  request.open("POST", form.action);
  request.responseType = "json";
  request.setRequestHeader("Accept", "application/json");
  problem.hidden = true;
  bar.hidden = false;
  request.send(body);
}

picker.addEventListener("change", () => picker.files.length && upload([...picker.files]));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const pasted = form.elements.pasted.value;
  if (pasted.trim()) upload([new File([pasted], "Pasted table")]);
  else refuse("Paste a table first.");
});

// Back may bring the page out of the browser's cache, with the bar of a finished upload.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// A file dropped beside the box would make the browser leave the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") upload([...event.dataTransfer.files]);
  });
}
