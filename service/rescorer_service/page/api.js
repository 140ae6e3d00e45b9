export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function call(key, method, route, body) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(`v1/${route}`, { method, headers, body }).catch(() => {
    throw new Refusal(0, "The service does not answer.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw new Refusal(response.status, answer.error ?? `The service answered ${response.status}.`);
  }
  return answer;
}

export const describeModel = (key) => call(key, "GET", "model");

/** `earlier` words go into a conversation of the page's own, which is deleted afterwards. */
export async function rescore(key, record, audio, earlier) {
  if (!earlier) return send(key, record, audio);
  const conversation = `page-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  const route = `conversations/${conversation}`;
  const turn = { text: earlier, speaker: record.speaker };
  await call(key, "POST", `${route}/turns`, JSON.stringify(turn));
  try {
    return await send(key, { ...record, conversation }, audio);
  } finally {
    call(key, "DELETE", route).catch(() => {}); // it expires anyway
  }
}

function send(key, record, audio) {
  if (!audio) return call(key, "POST", "rescore", JSON.stringify(record));
  const parts = new FormData();
  parts.append("record", JSON.stringify(record));
  parts.append("audio", audio);
  return call(key, "POST", "rescore", parts);
}
