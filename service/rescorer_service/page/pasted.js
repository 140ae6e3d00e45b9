// A score has a sign or a decimal point, or a tab beside it, so "call 911" keeps its number.
const SCORE = String.raw`(?:[-+]\d+\.?\d*|[-+]?\d*\.\d+)(?:e[-+]?\d+)?`;
const SCORED_LINES = [
  new RegExp(String.raw`^(?<text>.*\s|)(?<score>${SCORE}|(?<=\t)\d+)$`, "i"),
  new RegExp(String.raw`^(?<score>${SCORE}|\d+(?=\t))(?<text>\s.*|)$`, "i"),
];
const SLF_LINK = /^\s*J=\d+\s/m;
const KALDI_ARC = /^\s*\d+\s+\d+\s+(\S+\s+){1,2}[-\d.e+]+,[-\d.e+]+/m;

/** What the text is, in words, and the record that it makes. */
export function readPasted(text) {
  if (/^\s*(\{|\[\s*[{"])/.test(text)) return readJson(text);
  if (SLF_LINK.test(text)) {
    return { kind: "SLF lattice", record: { lattice: { format: "slf", data: text } } };
  }
  if (KALDI_ARC.test(text)) {
    return { kind: "Kaldi lattice", record: { lattice: { format: "kaldi", data: text } } };
  }
  return readList(text.split("\n").map((line) => line.trim()).filter(Boolean));
}

function readJson(text) {
  let value;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`Not valid JSON: ${error.message}`);
  }
  if (Array.isArray(value)) {
    const hypotheses = value.map((one) => (typeof one === "string" ? { text: one } : one));
    return { kind: "JSON list", record: { hypotheses } };
  }
  // Trying a logged record must not add a turn to its live conversation.
  const fields = Object.entries(value).filter(([name]) => !/^\s*conversation\s*$/i.test(name));
  return { kind: "JSON record", record: Object.fromEntries(fields) };
}

function readList(lines) {
  if (!lines.length) throw new Error("Pick an example, or paste some hypotheses.");
  const [found] = SCORED_LINES
    .map((pattern) => lines.map((line) => pattern.exec(line.replaceAll("−", "-"))?.groups))
    .sort((a, b) => b.filter(Boolean).length - a.filter(Boolean).length);
  const scored = found.filter(Boolean).length;
  if (scored < lines.length && 2 * scored >= lines.length) {
    const missing = found.findIndex((one) => !one) + 1;
    throw new Error(`Hypothesis ${missing} has no score, though others have one.`);
  }
  const hypotheses = scored < lines.length
    ? lines.map((text) => ({ text }))
    : found.map(({ text, score }) => ({ text: text.trim(), score: Number(score) }));
  const kind = `list of ${lines.length}, ${scored < lines.length ? "best first" : "with scores"}`;
  return { kind, record: { hypotheses } };
}
