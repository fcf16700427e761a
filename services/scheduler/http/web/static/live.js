// Keeps the page current. It fetches the same address again and patches the
// document in place, so focus, selection, scrolling and typing are left alone.
"use strict";

const interval = 2000;
const timeout = 20000;
const typingPause = 150;

const live = document.getElementById("live");
const [status, pause] = live.children;
let paused = false;
let timer;
let request;

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  if (old === document.activeElement && old.form) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

// Children pair up by id, or else by tag in order. Those that stay are not
// moved unless their order has changed, since moving an element drops its focus.
function patchChildren(old, fresh) {
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const wanted = [...fresh.childNodes].map((node) => {
    const match = spare.get(key(node))?.shift();
    if (match) patch(match, node);
    return match ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    while (next && next !== node && node.nodeType === Node.ELEMENT_NODE && next.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove(); // it is put back in its turn
    }
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}

function show(state, text) {
  live.className = state;
  if (status.textContent !== text) status.textContent = text;
}

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController());
  const began = performance.now();
  try {
    // The address is rebuilt because fetch refuses one that has a password in it.
    const response = await fetch(location.origin + location.pathname + location.search, {
      signal: AbortSignal.any([mine.signal, AbortSignal.timeout(timeout)]),
    });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const content = page.getElementById("content");
    if (!content) throw new Error(response.statusText);
    patch(document.getElementById("content"), content);
    document.title = page.title;
    show(paused ? "paused" : "", paused ? "Paused" : "Live");
  } catch {
    if (mine.signal.aborted) return;
    show("stale", "No answer: figures are old");
  }
  // A page that is slow to make is asked for less often.
  if (!paused && !document.hidden) timer = setTimeout(refresh, Math.max(interval, 10 * Math.min(performance.now() - began, 3000)));
}

pause.addEventListener("click", () => {
  paused = !paused;
  pause.textContent = paused ? "Resume" : "Pause";
  if (!paused) return refresh();
  clearTimeout(timer);
  request?.abort();
  show("paused", "Paused");
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !paused) refresh();
});

// A filter goes into the address as it is typed, so the link can be shared.
document.addEventListener("input", ({ target }) => {
  const query = new URLSearchParams([...new FormData(target.form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  clearTimeout(timer);
  request?.abort();
  timer = setTimeout(refresh, typingPause);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});

live.hidden = false;
timer = setTimeout(refresh, interval);
