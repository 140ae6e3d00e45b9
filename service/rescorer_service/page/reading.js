// What is in the box, as the service read it.
import { readPasted } from "./api.js";
import { byId, counted, value } from "./dom.js";

const FORMATS = { jsonl: "JSON record", slf: "SLF lattice", kaldi: "Kaldi lattice" };
const NUMBERS = {
  none: "no scores, best first",
  ranks: "numbered, best first",
  end: "scores at the end",
  start: "scores at the start",
};

let last = {};

/** The chosen record, and whether it was typed as lines. */
export async function readInput(signal) {
  const [text, numbers] = [byId("input").value, value("numbers")];
  if (text !== last.text || numbers !== last.numbers) {
    byId("input-kind").textContent = "";
    if (!text.trim()) throw new Error("Pick an example, or paste some hypotheses.");
    try {
      last = { text, numbers, pasted: await readPasted(text, numbers, signal) };
    } catch (error) {
      if (error.status === 422) byId("numbers-field").hidden = false; // the choice may mend it
      error.message = error.message.replace(/^body, l/, "L");
      throw error;
    }
  }
  const { pasted } = last;
  const record = pasted.records[showUtterances(pasted.records.length)];
  byId("input-kind").textContent = pasted.format === "list"
    ? `list of ${record.hypotheses.length}`
    : FORMATS[pasted.format] ?? `${pasted.format} output`;
  byId("numbers-field").hidden = !pasted.numbers;
  byId("numbers").options[0].text = `As they look${numbers ? "" : `: ${NUMBERS[pasted.numbers]}`}`;
  return { record, typed: Boolean(pasted.numbers) };
}

/** The place of the record to show. */
function showUtterances(count) {
  const field = byId("utterance");
  const number = Math.min(Math.max(Math.floor(field.valueAsNumber) || 1, 1), count);
  if (field !== document.activeElement) field.value = number;
  field.max = count;
  byId("utterance-field").hidden = count === 1;
  byId("utterances").textContent =
    `This holds ${counted(count, "record")}, which are ranked one by one. Show number`;
  return number - 1;
}
