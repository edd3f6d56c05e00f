// Search, filters, folding long lists, and keeping the address and the history in step with them.
// Without this the page shows everything.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const search = document.getElementById("search");
const filters = all("[data-filter]");
const items = all(".item").map((element) => ({ element, texts: null }));
const allDetails = all("details");
const folds = [];
const MAX_HIGHLIGHTED_ITEMS = 200;
const AROUND_A_MATCH = 50;
let verdict = null;

// Labels such as "Decision" are in every row, so they are not searched.
function textsOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (!node.parentElement.closest("dt, .permalink, .why")) texts.push({ node, text: plain(node.data) });
  }
  return texts;
}

function show() {
  const words = plain(search.value).split(/\s+/).filter(Boolean);
  const searching = words.length > 0 || verdict !== null;
  for (const added of all(".why, .matching")) added.remove();
  for (const item of items) {
    if (words.length) item.texts ??= textsOf(item.element);
    const fits = verdict === null || item.element.dataset.verdict === verdict;
    item.element.hidden = !(fits && words.every((word) => item.texts.some(({ text }) => text.includes(word))));
  }
  for (const section of all("section")) {
    const count = all(".item:not([hidden])", section).length;
    section.hidden = searching && !count;
    if (searching) append(section.querySelector("h2"), "small", "matching", `${count} of ${all(".item", section).length}`);
  }
  for (const button of filters) button.setAttribute("aria-pressed", button.dataset.filter === verdict);
  const matches = items.filter((item) => !item.element.hidden);
  const terms = [search.value.trim(), verdict].filter(Boolean).map((term) => `“${term}”`).join(" and ");
  document.getElementById("narrowed").hidden = !searching;
  document.getElementById("found").textContent = matches.length
    ? `${matches.length} ${matches.length === 1 ? "match" : "matches"} for ${terms}. The rest is left out.`
    : `Nothing matches ${terms}.`;
  document.body.classList.toggle("searching", searching);
  explain(words.length ? matches.slice(0, MAX_HIGHLIGHTED_ITEMS) : [], words);
}

function append(parent, tag, className, textContent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

// Highlight the words, and quote the place of each that only the closed part of a row has.
function explain(matches, words) {
  const ranges = [];
  for (const { element, texts } of matches) {
    const heading = element.querySelector("summary");
    const quotes = [];
    for (const word of words) {
      const { node, text } = texts.find((each) => each.text.includes(word));
      if (!heading || heading.contains(node)) continue;
      const at = text.indexOf(word);
      const quote = node.data.slice(Math.max(0, at - AROUND_A_MATCH), at + word.length + AROUND_A_MATCH);
      if (quotes.some((each) => each.text.includes(word))) continue;
      const why = append(heading.children[2], "span", "why", `…${quote.trim()}…`);
      quotes.push({ node: why.firstChild, text: plain(why.textContent) });
    }
    for (const { node, text } of [...texts, ...quotes]) {
      for (const word of words) {
        for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
          ranges.push(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }));
        }
      }
    }
  }
  if (!CSS.highlights) return;
  const highlight = new Highlight();
  for (const range of ranges) highlight.add(range);
  CSS.highlights.set("found", highlight);
}

function narrow(text, filter) {
  search.value = text;
  verdict = filter;
  show();
}

// An address is `#` and an element's id, or a search such as `#find=cache&only=violated`.
function searchAddress() {
  const pairs = [["find", search.value], ["only", verdict]].filter(([, value]) => value);
  return `#${new URLSearchParams(pairs)}`;
}

function goTo(hash) {
  const asked = new URLSearchParams(hash.slice(1));
  narrow(asked.get("find") ?? "", asked.get("only"));
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (const fold of folds) if (fold.rest.includes(target)) setFolded(fold, false);
  if (target.tagName === "DETAILS") target.open = true;
  target.scrollIntoView();
  focusOn(target);
}

function focusOn(element) {
  const focused = element.querySelector(":scope > summary") ?? Object.assign(element, { tabIndex: -1 });
  focused.focus({ preventScroll: true });
}

// Keep what the reader sees in the current history entry, for Back and for a reload.
function remember(address) {
  const open = allDetails.map((details) => details.open);
  const folded = folds.map((fold) => !fold.button.hidden);
  history.replaceState({ text: search.value, verdict, open, folded, y: scrollY }, "", address);
}

function restore() {
  const state = history.state;
  if (state?.open.length !== allDetails.length) return goTo(location.hash);
  allDetails.forEach((details, index) => (details.open = state.open[index]));
  folds.forEach((fold, index) => setFolded(fold, state.folded[index]));
  narrow(state.text, state.verdict);
  scrollTo(0, state.y);
}

function searchFor(text, filter) {
  narrow(text, filter);
  scrollTo(0, 0);
  remember(searchAddress());
}

function setFolded(fold, isFolded) {
  for (const element of fold.rest) element.classList.toggle("folded", isFolded);
  fold.button.hidden = !isFolded;
}

for (const list of all("[data-noun]")) {
  const rest = [...list.children].slice(Number(list.dataset.shown ?? 15));
  if (rest.length < 3) continue;
  const button = append(list.parentElement, "button", "unfold", `Show all ${list.children.length} ${list.dataset.noun}`);
  const fold = { rest, button };
  list.after(button);
  button.addEventListener("click", () => {
    setFolded(fold, false);
    focusOn(rest[0]);
  });
  setFolded(fold, true);
  folds.push(fold);
}
for (const button of filters) {
  const filter = button.dataset.filter;
  button.addEventListener("click", () => searchFor(search.value, verdict === filter ? null : filter));
}
// Pointing at a module fades the arrows that do not touch it.
for (const drawing of all(".drawing")) {
  const fadeAllBut = (name) => {
    for (const arc of all(".arc", drawing)) {
      arc.classList.toggle("faded", Boolean(name) && arc.dataset.from !== name && arc.dataset.to !== name);
    }
  };
  drawing.addEventListener("mouseover", (event) => fadeAllBut(event.target.dataset.module));
  drawing.addEventListener("mouseleave", () => fadeAllBut(null));
}
search.addEventListener("input", () => searchFor(search.value, verdict));
document.getElementById("clear").addEventListener("click", () => {
  searchFor("", null);
  search.focus();
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && document.body.matches(".searching")) searchFor("", null);
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const hash = link?.getAttribute("href");
  const row = event.target.closest("details[id] > summary")?.parentElement;
  if (row) {
    // The row opens or closes after this event.
    setTimeout(() => remember(row.open ? `#${row.id}` : searchAddress()));
  } else if (!link || event.ctrlKey || event.metaKey || event.shiftKey) {
    return;
  } else if (link.matches(".permalink")) {
    event.preventDefault();
    remember(hash);
    link.textContent = "The link is in the address bar";
    navigator.clipboard?.writeText(location.href).then(() => (link.textContent = "Copied"), () => {});
  } else if (hash.startsWith("#")) {
    event.preventDefault();
    remember();
    history.pushState(null, "", hash);
    goTo(hash);
  }
});
addEventListener("popstate", restore);
addEventListener("pagehide", () => remember());

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open], .tile)");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

history.scrollRestoration = "manual";
search.hidden = false;
restore();
