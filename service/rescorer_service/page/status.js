// Whether the result on show is current, and if not, why.
import { byId, message, value } from "./dom.js";

const SLOW_MS = 3000;

let slow;

function show({ busy = false, problem = "", retry = false }) {
  clearTimeout(slow);
  byId("output").setAttribute("aria-busy", busy);
  byId("busy").hidden = !busy;
  byId("problem").replaceChildren(...message(problem));
  byId("notice").hidden = !problem;
  byId("retry").hidden = !retry;
  byId("result").classList.toggle("stale", busy || Boolean(problem));
}

export const showCurrent = () => show({});

export function showBusy() {
  show({ busy: true });
  const problem = "The service is slow to answer. Still waiting…";
  slow = setTimeout(show, SLOW_MS, { busy: true, problem, retry: true });
}

export function showFailure(error) {
  if (error.status === 401) askForKey();
  else show({ problem: error.message, retry: ![undefined, 413, 422].includes(error.status) });
}

function askForKey() {
  show({ problem: value("key") ? "That API key was not accepted." : "This service needs an API key." });
  if (byId("key-field").hidden) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}
