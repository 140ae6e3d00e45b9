import { byId, counted, element, message, number, percent, plainName } from "./dom.js";
import { explain } from "./explanation.js";
import { showVolume } from "./volume.js";

const ROWS_AT_ONCE = 100;
const LONG_TEXT = 160; // characters

export function showResult(result, record, volume) {
  const { hypotheses, explanation } = result;
  const [winner] = hypotheses;
  // Among several recognizers, the winner's edits are to one of theirs.
  const base = winner.source && hypotheses.find((one) => one.first_pass_rank && one.source === winner.source);
  const first = base || hypotheses.find((one) => one.first_pass_rank === 1) || explanation.first_pass;
  const used = result.context_used.map(plainName).join(", ");
  byId("verdict").textContent = verdict(winner, first) + (used && ` Used: ${used}.`);
  byId("winner").replaceChildren(...marked(winner, first));
  byId("winner").classList.toggle("long", winner.text.length > LONG_TEXT);
  byId("warnings").replaceChildren(
    ...result.warnings.map((text) => element("li", "", ...message(text))));
  byId("listed").textContent = listed(hypotheses, record);

  const list = byId("ranking");
  const choose = (chosen) => {
    [...list.children].forEach((row, place) =>
      row.firstChild.setAttribute("aria-pressed", hypotheses[place] === chosen));
    explain(chosen, explanation.weights);
    showVolume(volume, chosen);
  };
  const rowsFrom = (start) => {
    byId("more").hidden = start + ROWS_AT_ONCE >= hypotheses.length;
    return hypotheses.slice(start, start + ROWS_AT_ONCE)
      .map((one, place) => rankingRow(one, start + place + 1, first, choose));
  };
  byId("more").onclick = () => list.append(...rowsFrom(list.childElementCount));
  byId("result").hidden = false;
  slideInto(list, rowsFrom(0));
  choose(winner);
}

function verdict(winner, first) {
  const whose = first?.source ? `${first.source}'s ` : "";
  if (winner === first) return `${whose || "The first pass's "}choice stands.`;
  if (!first || first.text.length > LONG_TEXT) return "Changed.";
  return `Changed from ${whose}“${first.text}”${/[.?!]$/.test(first.text) ? "" : "."}`;
}

/** Accounts for every hypothesis that was sent. */
function listed(hypotheses, record) {
  const size = counted(hypotheses.length, "hypothesis", "hypotheses");
  if (record.top) return `${size}, since the record sets top to ${record.top}.`;
  if (record.lattice) return `The lattice's best ${size}.`;
  const given = hypotheses.filter((one) => one.first_pass_rank).length;
  const [added, merged] = [hypotheses.length - given, record.hypotheses.length - given];
  const were = merged === 1 ? "was" : "were";
  return size + (added ? `, ${added} of them new.` : ".")
    + (merged > 0 ? ` ${merged} more had the same words as another, and ${were} merged.` : "");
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
    element("span", "heard", element("span", "text", ...marked(hypothesis, first)), ...from(hypothesis)),
    meter, confidence, score);
  button.addEventListener("click", () => choose(hypothesis));
  const row = element("li", "", button);
  row.dataset.text = hypothesis.text;
  return row;
}

/** Where it came from, unless that is the only recognizer. */
function from({ origin, source }) {
  const name = origin === "decoder" ? source : origin;
  return name ? [element("small", "", name)] : [];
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
