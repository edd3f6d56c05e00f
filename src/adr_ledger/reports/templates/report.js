// Search, the verdict filters, and folding long lists. Without this the page shows everything.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const search = document.getElementById("search");
const found = document.getElementById("found");
const filters = all("[data-filter]");
const items = all(".item").map((element) => ({ element, text: null }));
let verdict = null;

function show() {
  const words = plain(search.value).split(/\s+/).filter(Boolean);
  const searching = words.length > 0 || verdict !== null;
  for (const item of items) {
    if (words.length) item.text ??= plain(textOf(item.element));
    const fits = verdict === null || item.element.dataset.verdict === verdict;
    item.element.hidden = !(fits && words.every((word) => item.text.includes(word)));
  }
  for (const section of all("section")) {
    section.hidden = searching && !section.querySelector(".item:not([hidden])");
  }
  for (const button of filters) button.setAttribute("aria-pressed", button.dataset.filter === verdict);
  const count = items.filter((item) => !item.element.hidden).length;
  found.textContent = count ? `${count} ${count === 1 ? "match" : "matches"}` : "Nothing matches.";
  found.hidden = !searching;
  document.body.classList.toggle("searching", searching);
}

// Labels such as "Decision" are in every row, so they are not searched.
function textOf(element) {
  const copy = element.cloneNode(true);
  for (const label of all("dt", copy)) label.replaceWith(" ");
  return copy.textContent;
}

function reset() {
  search.value = "";
  verdict = null;
  show();
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  reset();
  target.classList.remove("folded");
  if (target.tagName === "DETAILS") target.open = true;
  target.scrollIntoView();
}

for (const list of all("[data-noun]")) {
  const rest = [...list.children].slice(Number(list.dataset.shown ?? 15));
  if (rest.length < 3) continue;
  const button = document.createElement("button");
  button.className = "unfold";
  button.textContent = `Show all ${list.children.length} ${list.dataset.noun}`;
  button.addEventListener("click", () => {
    for (const element of rest) element.classList.remove("folded");
    button.remove();
  });
  for (const element of rest) element.classList.add("folded");
  list.after(button);
}
for (const button of filters) {
  button.addEventListener("click", () => {
    verdict = verdict === button.dataset.filter ? null : button.dataset.filter;
    show();
  });
}
search.addEventListener("input", () => {
  show();
  scrollTo(0, 0);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") reset();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) reveal(link.getAttribute("href"));
});
addEventListener("hashchange", () => reveal(location.hash));
search.hidden = false;
reveal(location.hash);
