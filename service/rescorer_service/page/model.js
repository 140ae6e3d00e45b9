// The loaded model, and the slider for its weight.
import { byId, element, plainName } from "./dom.js";

const USUAL_CONTEXTS = ["time", "place", "prosody", "topic", "memory", "prompt"];
const CONTEXT_OF_FIELD = { timestamp: "time", room: "place", regions: "place", prompt: "prompt" };

let chosen = null; // null leaves the model's own

export function chooseWeight(weight) {
  chosen = weight;
}

export const chosenWeights = () => (chosen === null ? {} : { lm: chosen });

/** The engine may set the language model aside for a text, with a warning, whatever its weight. */
export function showWeight({ explanation, warnings }, model, record) {
  const weight = explanation.weights.lm ?? 0;
  const { combined, ...ofOneRecognizer } = model.weights;
  const several = new Set(record.hypotheses?.map((one) => one.source)).size > 1;
  const usual = several ? [combined] : Object.values(ofOneRecognizer);
  const asked = record.weights?.lm ?? Math.min(...usual.map(({ lm }) => lm));
  const aside = weight === 0 && asked > 0 && warnings.length > 0;
  byId("lm").disabled = aside;
  byId("own-lm").hidden = chosen === null;
  byId("lm-shown").textContent = aside
    ? "not used for this text"
    : weight.toFixed(2) + (chosen === null ? ", the model's own" : "");
  if (chosen === null) {
    byId("lm").max = Math.max(2, Math.ceil(2 * weight));
    byId("lm").value = weight;
  }
}

export function showModel(model, record) {
  const read = [...model.reads.map((field) => CONTEXT_OF_FIELD[field]), ...model.contexts];
  const has = new Set(read.filter(Boolean));
  has.delete("time_place"); // what it reads says which of the two it has
  byId("model-size").textContent =
    `${model.order}-gram, ${model.vocabulary.toLocaleString("en")} words`;
  byId("contexts").replaceChildren(...[...new Set([...has, ...USUAL_CONTEXTS])].map((name) => {
    const chip = element("li", has.has(name) ? "has" : "", plainName(name));
    chip.title = has.has(name) ? "In the loaded model" : "Not in the loaded model";
    return chip;
  }));
  const counts = new Set([...has, ...(record.profile ? ["time", "place"] : [])]); // it learns both
  for (const label of document.querySelectorAll("[data-context]")) {
    label.classList.toggle("unused", !counts.has(label.dataset.context));
  }
}
