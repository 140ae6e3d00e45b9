import { byId, element, message, number, percent, signed } from "./dom.js";
import { showVolume } from "./volume.js";

const MOST_ROWS = 20;
const COLUMN_NAMES = {
  first_pass: "first pass",
  first_pass_lm: "first-pass LM",
  lm: "language model",
  oov: "unknown words",
};

export function showResult(result, volume) {
  const [winner] = result.hypotheses;
  const first = result.hypotheses.find((one) => one.first_pass_rank === 1)
    ?? result.explanation.first_pass;
  const used = result.context_used.length ? ` Used: ${result.context_used.join(", ")}.` : "";
  byId("verdict").textContent = verdict(winner, first) + used;
  byId("winner").replaceChildren(...marked(winner, first));
  byId("warnings").replaceChildren(
    ...result.warnings.map((text) => element("li", "", ...message(text))));

  const choose = (chosen) => {
    rows.forEach((row, place) =>
      row.firstChild.setAttribute("aria-pressed", result.hypotheses[place] === chosen));
    showTokens(chosen.tokens ?? []);
    showColumns(chosen, result.explanation.weights);
    showVolume(volume, chosen);
  };
  const rows = result.hypotheses.slice(0, MOST_ROWS)
    .map((one, place) => rankingRow(one, place + 1, first, choose));
  choose(winner);
  byId("result").hidden = false;
  slideInto(byId("ranking"), rows);
}

function verdict(winner, first) {
  if (winner === first) return "The first pass's choice stands.";
  return first ? `Changed from “${first.text}”.` : "Changed.";
}

/** The hypothesis's words, with those that the first pass's choice lacks marked. */
function marked(hypothesis, first) {
  if (!hypothesis.text) return [element("i", "note", "no words")];
  const known = new Set((first ?? hypothesis).text.split(/\s+/));
  return hypothesis.text.split(/(\s+)/).map((word) =>
    (known.has(word) || !word.trim() ? word : element("mark", "", word)));
}

function rankingRow(hypothesis, rank, first, choose) {
  const meter = element("span", "meter", element("span", ""));
  meter.firstChild.style.width = percent(hypothesis.confidence);
  const confidence = element("span", "figure", `${Math.round(100 * hypothesis.confidence)}%`);
  const score = element("span", "figure score", number(hypothesis.score));
  [confidence.title, score.title] = ["Confidence", "Score"];
  const button = element("button", "",
    element("span", "note", `${rank}`),
    movement(hypothesis.first_pass_rank, rank),
    element("span", "text", ...marked(hypothesis, first)),
    meter, confidence, score);
  button.addEventListener("click", () => choose(hypothesis));
  const row = element("li", "", button);
  row.dataset.text = hypothesis.text;
  return row;
}

function movement(before, now) {
  if (before == null) return element("span", "move up", "new");
  const moved = before === now
    ? element("span", "move", "–")
    : element("span", `move ${before > now ? "up" : "down"}`,
      `${before > now ? "▲" : "▼"} ${Math.abs(before - now)}`);
  moved.title = `Number ${before} in the first pass`;
  return moved;
}

/** Rows that were already listed slide from where they stood. */
function slideInto(list, rows) {
  const stood = new Map([...list.children].map((row) => [row.dataset.text, row.offsetTop]));
  list.replaceChildren(...rows);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const shifts = rows.map((row) => (stood.get(row.dataset.text) ?? row.offsetTop) - row.offsetTop);
  rows.forEach((row, place) => {
    if (shifts[place]) row.animate({ translate: [`0 ${shifts[place]}px`, "0 0"] }, 250);
  });
}

function showTokens(tokens) {
  const contexts = [...new Set(tokens.flatMap((token) => Object.keys(token.context)))];
  const heading = (token) => {
    const cell = element("th", token.oov ? "unknown" : "", token.word);
    if (token.oov) cell.title = "Not in the model's vocabulary";
    return cell;
  };
  const row = (name, cell) => element("tr", "", element("th", "", name), ...tokens.map(cell));
  const added = (name) => (token) => {
    const amount = token.context[name] ?? 0;
    const cell = element("td", amount > 0 ? "up" : "down", signed(amount));
    cell.style.setProperty("--strength", percent(Math.min(Math.abs(amount), 2) / 8));
    return cell;
  };
  const total = row("total", (token) => element("td", "total", number(token.logprob)));
  byId("tokens").replaceChildren(
    row("", heading),
    row("n-gram", (token) => element("td", "", number(token.ngram))),
    ...contexts.map((name) => row(name, added(name))),
    ...(contexts.length ? [total] : []));
}

function showColumns(hypothesis, weights) {
  const term = (name, value) => element("span", "", element("small", "", name), value);
  const terms = Object.entries(hypothesis.scores)
    .filter(([name, score]) => weights[name] !== undefined && (score || name === "first_pass"))
    .map(([name, score]) =>
      term(COLUMN_NAMES[name] ?? name, `${number(weights[name])} × ${number(score)}`));
  byId("columns").replaceChildren(
    ...terms.flatMap((one, place) => (place ? ["+", one] : [one])),
    "=", term("score", element("b", "", number(hypothesis.score))));
}
