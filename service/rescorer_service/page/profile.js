// The named profile: what it holds, and the buttons that write to it.
import * as api from "./api.js";
import { byId, counted, element, message, value } from "./dom.js";
import { typedPhrases } from "./form.js";

const PENDING_PAUSE_MS = 2000;

let shown = {}; // the `record` that was rescored, and the `id` of its correction
let refresh;

export async function showProfile(signal) {
  clearTimeout(refresh);
  const name = value("profile");
  byId("profile-tools").hidden = !name;
  if (!name) return;
  let held = null;
  try {
    held = await api.describeProfile(name, signal);
    byId("profile-holds").textContent = holdings(held);
    if (held.pending) refresh = setTimeout(showProfile, PENDING_PAUSE_MS, signal);
  } catch (error) {
    if (signal.aborted) return;
    byId("profile-holds").textContent =
      error.status === 404 ? "New. A correction or saved phrases will create it." : error.message;
  }
  byId("erase").hidden = !held;
  byId("save-phrases").disabled = !typedPhrases().length;
}

function holdings({ phrases, documents, feedback, pending }) {
  const parts = [counted(phrases, "phrase"), counted(feedback, "correction")];
  if (documents.length) parts.push(counted(documents.length, "document"));
  return `Holds ${parts.join(", ")}.${pending ? ` Still learning from ${pending}.` : ""}`;
}

/** Correcting the same utterance again replaces the first correction. */
export function offerCorrection({ text, words, weights, top, profile, ...record }, result) {
  const utterance = JSON.stringify([record.hypotheses, record.lattice]);
  const field = byId("correction");
  if (utterance !== shown.utterance) {
    shown = { utterance, id: api.newName() };
    byId("taught").replaceChildren();
    field.value = text ?? result.text;
  } else if (field.value === shown.winner) {
    field.value = result.text;
  }
  Object.assign(shown, { record, winner: result.text });
}

export function onProfileChange(update) {
  /** `write` gives what to say of it, or nothing if it did nothing. */
  const writing = (button, note, write) => async (event) => {
    event.preventDefault();
    const say = (text, tone = "") => byId(note).replaceChildren(element("span", tone, ...message(text)));
    if (!value("profile")) {
      say("Name a profile first: it is what keeps the correction.", "failed");
      byId("profile").focus();
      return;
    }
    byId(button).disabled = true;
    say("Saving…");
    try {
      say(await write(value("profile")) ?? "");
      update();
    } catch (error) {
      say(error.message || "The API key was not accepted.", "failed");
    } finally {
      byId(button).disabled = false;
    }
  };
  byId("correcting").addEventListener("submit", writing("teach", "taught", teach));
  byId("save-phrases").addEventListener("click", writing("save-phrases", "saved", savePhrases));
  byId("erase").addEventListener("click", writing("erase", "saved", erase));
  byId("profile").addEventListener("input", () => byId("saved").replaceChildren());
}

async function teach(name) {
  if (byId("result").classList.contains("stale")) throw new Error("Wait for a current result.");
  const record = { ...shown.record, id: shown.id, text: value("correction") };
  const { warnings = [] } = await api.addFeedback(name, record);
  return [`Kept in “${name}”. It counts from now on.`, ...warnings].join(" ");
}

/** The route replaces the stored phrases, so they are fetched and sent again with the new ones. */
async function savePhrases(name) {
  const stored = await api.phrasesOf(name).catch((error) => {
    if (error.status === 404) return [];
    throw error;
  });
  const known = new Set(stored.map((phrase) => phrase.text ?? phrase));
  const added = [...new Set(typedPhrases())].filter((phrase) => !known.has(phrase));
  await api.setPhrases(name, [...stored, ...added]);
  byId("phrases").value = "";
  return `Moved ${counted(added.length, "new phrase")} into the profile.`;
}

async function erase(name) {
  if (!confirm(`Erase “${name}”, with all its phrases and corrections?`)) return undefined;
  await api.deleteProfile(name);
  byId("taught").replaceChildren();
  return "Erased.";
}
