"use strict";

// Only a page of rows is ever built, so the list stays quick however long it is.
const PAGE = 25;
const APOSTROPHES = /['’‘ʼ´`]/g;

const byId = (id) => document.getElementById(id);
const changes = JSON.parse(byId("data").textContent).map(
  ([removed, id, traits, reference, before, after, beforeSteps, afterSteps, reasons, edits]) => ({
    removed, id, traits, reference, before, after, beforeSteps, afterSteps, reasons, edits,
  }),
);
let matching = changes;
let query = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function diff(reference, hypothesis, steps) {
  const said = reference.split(" ").values();
  const heard = hypothesis.split(" ").values();
  const line = element("dd", "");
  for (const step of steps) {
    const right = step === "I" ? null : said.next().value;
    const word = step === "D" ? right : heard.next().value;
    line.append(step === "C" ? word : element("mark", step, word), " ");
  }
  return line;
}

function row(change) {
  const { removed, reference } = change;
  const errors = `${Math.abs(removed)} ${removed > 0 ? "fewer" : "more"} error`;
  const badge = removed === 0
    ? element("span", "badge unsure", "as many errors")
    : element("span", `badge ${removed > 0 ? "helps" : "hurts"}`,
      Math.abs(removed) > 1 ? `${errors}s` : errors);
  const reasons = Object.entries(change.reasons).map(([name, lead]) =>
    element("span", `reason ${lead > 0 ? "for" : ""}`,
      `${name} ${lead > 0 ? "+" : "−"}${Math.abs(lead).toFixed(2)}`));
  const edits = change.edits.flatMap(([from, to, reason]) => [
    element("dt", "", "edit"),
    element("dd", "edit", `${from || "nothing"} → ${to || "nothing"} `, element("span", "note", reason)),
  ]);
  const made = element("li", "",
    element("p", "", badge, element("b", "", change.id), element("span", "note", change.traits)),
    element("dl", "",
      element("dt", "", "reference"), element("dd", "", reference),
      element("dt", "", "first pass"), diff(reference, change.before, change.beforeSteps),
      element("dt", "", "rescored"), diff(reference, change.after, change.afterSteps),
      ...edits,
      element("dt", "", "reason"), element("dd", "", ...reasons)));
  if (query) made.querySelectorAll("b, p .note, dd:not(:last-child), .reason.for").forEach(markMatches);
  return made;
}

/** A match may run over several words, each in an element of its own. */
function markMatches(holder) {
  const matches = [...holder.textContent.matchAll(query)].reverse();
  const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  let offset = 0;
  for (const node of nodes) {
    const { length } = node;
    for (const { index, 0: found } of matches) {
      const [start, end] = [Math.max(index - offset, 0), Math.min(index + found.length - offset, length)];
      if (start >= end) continue;
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, end);
      range.surroundContents(element("mark", "found"));
    }
    offset += length;
  }
}

function searchText(change) {
  const favouring = Object.keys(change.reasons).filter((name) => change.reasons[name] > 0);
  return [
    change.id, change.traits, change.reference, change.before, change.after,
    ...favouring, ...change.edits.flat(),
  ].join("\n");
}

function showMore() {
  const list = byId("changes");
  list.append(...matching.slice(list.childElementCount, list.childElementCount + PAGE).map(row));
  byId("more").hidden = list.childElementCount >= matching.length;
}

function filter() {
  const pattern = byId("search").value.trim().normalize().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(APOSTROPHES, APOSTROPHES.source).replace(/\s+/g, " +");
  query = pattern ? new RegExp(pattern, "giu") : null;
  const kind = byId("kind").value;
  matching = changes.filter((change) =>
    (kind === "all" || Math.sign(change.removed) === Number(kind))
    && (!query || (change.text ??= searchText(change)).search(query) >= 0));
  byId("count").textContent =
    `${matching.length.toLocaleString("en")} of ${changes.length.toLocaleString("en")}.`;
  byId("changes").replaceChildren();
  showMore();
}

byId("search").addEventListener("input", filter);
byId("kind").addEventListener("change", filter);
byId("more").addEventListener("click", showMore);
filter();
