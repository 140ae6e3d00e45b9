// The fields: what they add to a record, the examples that fill them, and their life over a reload.
import { byId, value } from "./dom.js";
import { EXAMPLES } from "./examples.js";

const CONTEXT = ["date", "time", "room", "prompt", "earlier", "phrases"];
const KEPT = ["input", "numbers", "utterance", "profile", ...CONTEXT]; // never the key
const FROM_RECORD = ["timestamp", "room", "prompt", "phrases", "profile"];

let example = null; // the one that the context came from

export function useExample(name) {
  for (const id of ["input", "numbers", ...CONTEXT]) byId(id).value = EXAMPLES[name][id] ?? "";
  example = name;
}

/** The example whose words are in the box, if any. */
export const exampleShown = () => (EXAMPLES[example]?.input === byId("input").value ? example : null);

/** An example's context goes when other speech takes its place. What the user typed stays. */
export function dropExampleContext() {
  for (const id of CONTEXT) {
    if (byId(id).value === EXAMPLES[example]?.[id]) byId(id).value = "";
  }
  example = null;
}

/** A time counts only with a date, so one typed alone gets today's, where the user can see it. */
export function completeDate() {
  if (!value("time") || value("date")) return;
  const now = new Date();
  byId("date").valueAsNumber = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
}

export const typedPhrases = () =>
  value("phrases").split(/[,;]/).map((phrase) => phrase.trim()).filter(Boolean);

/** The record with the fields laid over it. It joins no conversation, which may be a live one. */
export function withContext({ conversation, ...record }) {
  if (value("time") && !value("date")) throw new Error("Give the time a date, or clear it.");
  const typed = {
    timestamp: [value("date"), value("time")].filter(Boolean).join("T"),
    room: value("room"),
    prompt: value("prompt"),
    phrases: typedPhrases(),
    profile: value("profile"),
  };
  for (const name of FROM_RECORD) showOwn(name, record[name], typed[name].length);
  return { ...record, ...Object.fromEntries(Object.entries(typed).filter(([, is]) => is.length)) };
}

function showOwn(name, own, replaced) {
  const words = [own ?? []].flat().slice(0, 50).map((one) =>
    (typeof one === "object" ? one.text ?? Object.keys(one).join(", ") : one)).join(", ");
  const note = byId(`own-${name}`);
  note.hidden = !words;
  note.textContent = `${replaced ? "In place of the record's" : "From the record"}: ${words}`;
}

// The tab's storage, so that speech is gone when the tab is. Only the profile's name outlives it.
export function keep() {
  try {
    const values = Object.fromEntries(KEPT.map((id) => [id, byId(id).value]));
    sessionStorage.removeItem("form"); // so that a paste too large to keep leaves no older one
    localStorage.setItem("profile", values.profile);
    sessionStorage.setItem("form", JSON.stringify({ values, example }));
  } catch { /* storage is full or forbidden */ }
}

export function restore() {
  useExample(Object.keys(EXAMPLES)[0]);
  try {
    byId("profile").value = localStorage.getItem("profile") ?? "";
    const kept = JSON.parse(sessionStorage.getItem("form"));
    for (const id of KEPT) byId(id).value = kept.values[id] ?? "";
    example = kept.example;
  } catch { /* nothing was kept */ }
}
