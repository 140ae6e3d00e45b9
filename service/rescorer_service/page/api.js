import { byId } from "./dom.js";

/** `status` is 0 if there was no answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function call(method, route, body, signal) {
  const key = byId("key").value.trim();
  if (/[^ -~]/.test(key)) throw new Refusal(401, "");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  let response, text;
  try {
    response = await fetch(`v1/${route}`, { method, headers, body, signal });
    text = await response.text();
  } catch {
    throw new Refusal(0, "The service does not answer.");
  }
  const answer = await new Response(text || "{}").json().catch(() => null);
  if (!response.ok || !answer) {
    throw new Refusal(response.status, answer?.error ?? `The service answered ${response.status}.`);
  }
  return answer;
}

const json = JSON.stringify;
const profileRoute = (name) => `profiles/${encodeURIComponent(name)}`;

export const newName = () => `page-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
export const describeModel = (signal) => call("GET", "model", undefined, signal);
export const readPasted = (text, numbers, signal) =>
  call("POST", `read?numbers=${numbers}`, text, signal);
export const describeProfile = (name, signal) => call("GET", profileRoute(name), undefined, signal);
export const deleteProfile = (name) => call("DELETE", profileRoute(name));
export const phrasesOf = (name) => call("GET", `${profileRoute(name)}/phrases`);
export const setPhrases = (name, phrases) =>
  call("PUT", `${profileRoute(name)}/phrases`, json(phrases));
export const addFeedback = (name, record) =>
  call("POST", `${profileRoute(name)}/feedback`, json(record));

/** `earlier` words go into a conversation of the page's own, which is deleted afterwards. */
export async function rescore(record, audio, earlier, signal) {
  if (!earlier) return send(record, audio, signal);
  const conversation = newName();
  const route = `conversations/${conversation}`;
  try {
    await call("POST", `${route}/turns`, json({ text: earlier, speaker: record.speaker }), signal);
    return await send({ ...record, conversation }, audio, signal);
  } finally {
    call("DELETE", route, undefined, AbortSignal.timeout(5000)).catch(() => {}); // it expires anyway
  }
}

function send(record, audio, signal) {
  if (!audio) return call("POST", "rescore", json(record), signal);
  const parts = new FormData();
  parts.append("record", json(record));
  parts.append("audio", audio);
  return call("POST", "rescore", parts, signal);
}
