// Why one hypothesis scored as it did.
import { byId, element, number, percent, plainName, signed } from "./dom.js";

export function explain(hypothesis, weights) {
  showEdits(hypothesis.edits ?? []);
  showTokens(hypothesis.tokens ?? []);
  showColumns(hypothesis, weights);
}

function showEdits(edits) {
  const words = (tag, text) => (text ? element(tag, "", text) : element("i", "note", "nothing"));
  byId("edits-card").hidden = !edits.length;
  byId("edits").replaceChildren(...edits.map(({ from, to, reason }) => element("li", "",
    element("span", "", words("del", from), " → ", words("ins", to)),
    element("span", "note", reason))));
}

function showTokens(tokens) {
  const contexts = [...new Set(tokens.flatMap((token) => Object.keys(token.context)))];
  const heading = (token) => {
    const cell = element("th", token.oov ? "unknown" : "", token.word);
    if (token.oov) cell.title = "Not in the model's vocabulary";
    if (token.spoken) cell.append(element("small", "", token.spoken));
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
    ...contexts.map((name) => row(plainName(name), added(name))),
    ...(contexts.length ? [total] : []));
}

function showColumns(hypothesis, weights) {
  const term = (name, value) => element("span", "", element("small", "", name), value);
  const terms = Object.entries(hypothesis.scores)
    .filter(([name, score]) => weights[name] && (score || name === "first_pass"))
    .map(([name, score]) =>
      term(plainName(name), `${number(weights[name])} × ${number(score)}`));
  byId("columns").replaceChildren(
    ...terms.flatMap((one, place) => (place ? ["+", one] : [one])),
    "=", term("score", element("b", "", number(hypothesis.score))));
}
