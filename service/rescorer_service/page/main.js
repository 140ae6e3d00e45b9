import { describeModel, rescore } from "./api.js";
import { byId, element, message } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { readPasted } from "./pasted.js";
import { showResult } from "./results.js";
import { measure } from "./volume.js";

const TEXT_FIELDS = ["input", "timestamp", "room", "prompt", "earlier", "phrases"];
const USUAL_CONTEXTS = ["time", "place", "prosody", "topic", "memory", "prompt"];
const CONTEXT_OF_FIELD = { timestamp: "time", room: "place", regions: "place", prompt: "prompt" };
const LM_OFFSETS = ["words", "oov", "unigram"]; // these move with the LM's weight
const TYPING_PAUSE_MS = 200;

const value = (id) => byId(id).value.trim();
let sound = {}; // a `file` and its `volume`, or an example's `volume` alone
let lmWeight = null; // null leaves the model's own
let ownWeights = {};
let newest = 0; // answers to older requests are dropped
let typing;

async function update() {
  const request = ++newest;
  try {
    byId("input-kind").textContent = "";
    const { kind, record } = readPasted(byId("input").value);
    byId("input-kind").textContent = kind;
    const key = value("key");
    showModel(await describeModel(key)); // each time, since the service may have reloaded it
    const result = await rescore(key, withContext(record), sound.file, value("earlier"));
    if (request !== newest) return;
    showResult(result, sound.volume ?? record.volume ?? result.explanation.context.prosody);
    showWeight(result.explanation.weights);
    showProblem("");
  } catch (error) {
    if (request !== newest) return;
    if (error.status === 401) askForKey();
    else showProblem(error.message);
  }
}

function withContext(record) {
  const full = { ...record, explain: true };
  for (const id of ["timestamp", "room", "prompt"]) {
    if (value(id)) full[id] = value(id);
  }
  const phrases = value("phrases").split(",").map((phrase) => phrase.trim()).filter(Boolean);
  if (phrases.length) full.phrases = phrases;
  if (sound.volume && !sound.file) full.volume = sound.volume;
  if (lmWeight !== null) full.weights = { ...record.weights, ...movedWeights() };
  return full;
}

function movedWeights() {
  const offsets = LM_OFFSETS.filter((name) => ownWeights.lm && name in ownWeights)
    .map((name) => [name, (ownWeights[name] * lmWeight) / ownWeights.lm]);
  return { ...Object.fromEntries(offsets), lm: lmWeight };
}

function showModel(model) {
  const read = model.reads.map((field) => CONTEXT_OF_FIELD[field]).filter(Boolean);
  const has = new Set([...read, ...model.contexts]);
  has.delete("time_place"); // what it reads says which of the two it has
  byId("model-size").textContent =
    `${model.order}-gram, ${model.vocabulary.toLocaleString("en")} words`;
  byId("contexts").replaceChildren(...[...new Set([...has, ...USUAL_CONTEXTS])].map((name) => {
    const chip = element("li", has.has(name) ? "has" : "", name);
    chip.title = has.has(name) ? "In the loaded model" : "Not in the loaded model";
    return chip;
  }));
  for (const label of document.querySelectorAll("[data-context]")) {
    label.classList.toggle("unused", !has.has(label.dataset.context));
  }
}

function showWeight(weights) {
  const weight = weights.lm;
  byId("lm-shown").textContent = weight.toFixed(2) + (lmWeight === null ? ", the model's own" : "");
  byId("own-lm").hidden = lmWeight === null;
  if (lmWeight === null) {
    ownWeights = weights;
    byId("lm").max = Math.max(2, Math.ceil(2 * weight));
    byId("lm").value = weight;
  }
}

function showProblem(text) {
  byId("problem").replaceChildren(...message(text));
  byId("problem").hidden = !text;
  byId("result").classList.toggle("stale", Boolean(text));
}

function askForKey() {
  showProblem(value("key") ? "That API key was not accepted." : "This service needs an API key.");
  if (byId("key-field").hidden) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}

function useSound(chosen) {
  sound = chosen;
  const player = byId("player");
  player.pause();
  URL.revokeObjectURL(player.src);
  if (chosen.file) player.src = URL.createObjectURL(chosen.file);
  else byId("audio").value = "";
  player.hidden = !chosen.file;
  byId("no-audio").hidden = !chosen.file && !chosen.volume;
}

function markExample(name) {
  for (const button of byId("examples").children) {
    button.setAttribute("aria-pressed", button.textContent === name);
  }
}

function useExample(name) {
  for (const id of TEXT_FIELDS) byId(id).value = EXAMPLES[name][id] ?? "";
  markExample(name);
  lmWeight = null;
  useSound({ volume: EXAMPLES[name].volume });
  update();
}

byId("examples").append(...Object.keys(EXAMPLES).map((name) => {
  const button = element("button", "", name);
  button.type = "button";
  button.addEventListener("click", () => useExample(name));
  return button;
}));
byId("form").addEventListener("submit", (event) => event.preventDefault());
byId("form").addEventListener("input", async ({ target }) => {
  if (target.id === "audio") {
    const [file] = target.files;
    // The service reads some formats that the browser cannot; then its own track is drawn, if any.
    const volume = file && await measure(file).catch(() => undefined);
    if (file === target.files[0]) useSound({ file, volume });
  }
  if (target.id === "lm") lmWeight = target.valueAsNumber;
  if (target.id === "input") {
    markExample(null);
    if (!sound.file) useSound({}); // an example's track belongs to its words
  }
  clearTimeout(typing);
  typing = setTimeout(update, TYPING_PAUSE_MS);
});
byId("no-audio").addEventListener("click", () => {
  useSound({});
  update();
});
byId("own-lm").addEventListener("click", () => {
  lmWeight = null;
  update();
});
useExample(Object.keys(EXAMPLES)[0]);
