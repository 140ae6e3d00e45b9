import { describeModel, rescore } from "./api.js";
import { byId, element, value } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import * as form from "./form.js";
import { chooseWeight, chosenWeights, showModel, showWeight } from "./model.js";
import { offerCorrection, onProfileChange, showProfile } from "./profile.js";
import { readInput } from "./reading.js";
import { showResult } from "./results.js";
import { showBusy, showCurrent, showFailure } from "./status.js";
import { audioFile, levels, useAudioFile } from "./volume.js";

const TYPING_PAUSE_MS = 200;

let running = new AbortController();
let typing;

/** Whatever was asked before is no longer wanted. */
function update(delay = 0) {
  running.abort();
  running = new AbortController();
  clearTimeout(typing);
  typing = setTimeout(run, delay, running.signal);
  showBusy();
  form.keep();
  for (const button of byId("examples").children) {
    button.setAttribute("aria-pressed", button.textContent === form.exampleShown());
  }
}

async function run(signal) {
  try {
    // The model is asked for each time, since the service may have reloaded it.
    const [model, { record, typed }] = await Promise.all([describeModel(signal), readInput(signal)]);
    signal.throwIfAborted();
    if (!typed && !form.exampleShown()) form.dropExampleContext();
    form.keep();
    const heard = form.withContext(record);
    const volume = audioFile() ? undefined : heard.volume ?? EXAMPLES[form.exampleShown()]?.volume;
    const request = { ...heard, volume, explain: true };
    request.weights = { ...record.weights, ...chosenWeights() };
    const result = await rescore(request, audioFile(), value("earlier"), signal);
    const track = await levels(request, result);
    signal.throwIfAborted();
    showModel(model, request);
    showWeight(result, model, request);
    showResult(result, request, track);
    offerCorrection(heard, result);
    showCurrent();
    await showProfile(signal);
  } catch (error) {
    if (!signal.aborted) showFailure(error);
  }
}

function onClick(button, action) {
  button.addEventListener("click", () => {
    action();
    update();
  });
  return button;
}

byId("examples").append(...Object.keys(EXAMPLES).map((name) => {
  const button = element("button", "", name);
  button.type = "button";
  return onClick(button, () => {
    form.useExample(name);
    chooseWeight(null);
    useAudioFile(undefined);
  });
}));
byId("input").addEventListener("paste", ({ target }) => {
  if (target.selectionEnd - target.selectionStart < target.value.trim().length) return;
  form.dropExampleContext(); // all of the text is being replaced
  byId("numbers").value = "";
  byId("utterance").value = 1;
});
byId("form").addEventListener("submit", (event) => event.preventDefault());
byId("form").addEventListener("input", ({ target }) => {
  if (target.id === "audio") useAudioFile(target.files[0]);
  if (target.id === "lm") chooseWeight(target.valueAsNumber);
  if (target.id === "time") form.completeDate();
  update(TYPING_PAUSE_MS);
});
onClick(byId("no-audio"), () => useAudioFile(undefined));
onClick(byId("own-lm"), () => chooseWeight(null));
byId("retry").addEventListener("click", () => update());
onProfileChange(update);
form.restore();
update();
