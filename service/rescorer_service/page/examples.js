// All of these are synthetic. Each value fills the field with that id.

const LATTICE_WORDS = [
  [0.1, 0.4, { what: -1.0, but: -2.4 }],
  [0.4, 0.8, { time: -1.2, dime: -1.0, tim: -2.6 }],
  [0.8, 0.95, { is: -0.9, as: -0.7 }],
  [0.95, 1.25, { it: -0.8, at: -1.3 }],
  [1.25, 1.7, { now: -0.6, know: -1.1 }],
];

function lattice() {
  const times = [LATTICE_WORDS[0][0], ...LATTICE_WORDS.map(([, end]) => end)];
  const links = LATTICE_WORDS.flatMap(([, , choices], node) =>
    Object.entries(choices).map(([word, score]) => `S=${node} E=${node + 1} W=${word} a=${score}`));
  return [
    `VERSION=1.0 lmscale=1 N=${times.length} L=${links.length}`,
    ...times.map((time, node) => `I=${node} t=${time}`),
    ...links.map((link, place) => `J=${place} ${link}`),
  ].join("\n");
}

function volume() {
  const step = 0.01;
  const db = Array.from({ length: 185 }, (_, frame) => {
    const time = frame * step;
    const word = LATTICE_WORDS.find(([start, end]) => start <= time && time < end);
    const swell = word ? Math.sin((Math.PI * (time - word[0])) / (word[1] - word[0])) ** 0.6 : 0;
    return -58 + swell * (word ? 24 + 30 * (word[1] - word[0]) : 0) + Math.sin(frame * 1.7);
  });
  return { step, db };
}

export const EXAMPLES = {
  Command: {
    input: `turn on the kitchen lice     -10.0
turn own the kitchen lights  -10.2
turn on the kitchen lights   -10.4
turn on the chicken lights   -10.9
turn off the kitchen lights  -12.1`,
  },
  Conversation: {
    input: `is the wall scones fixed yet  -7.0
is the wall sconce fixed yet  -7.2
is the wall scans fixed yet   -7.5
is the walls once fixed yet   -7.9`,
    earlier: "the sconce in the hall is broken",
  },
  Names: {
    input: "Tell Annika that the lip it or is ready.",
    prompt: "What is the message?",
    phrases: "Anneke, Joost, Lipitor, metformin",
  },
  Combine: {
    input: `{"hypotheses": [
 {"source": "alpha", "text": "Please right the report by Friday."},
 {"source": "beta",  "text": "Please write the resort by Friday."},
 {"source": "gamma", "text": "Please write the report by fry day."}
]}`,
  },
  Lattice: { input: lattice(), volume: volume() },
};
