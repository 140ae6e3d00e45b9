import PLAIN_NAMES from "../names.js";

export const byId = (id) => document.getElementById(id);
export const value = (id) => byId(id).value.trim();

/** Strings among the children become text, never markup. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** A message of the service's, with the names in its `backticks` set as code. */
export const message = (text) =>
  text.split("`").map((piece, place) => (place % 2 ? element("code", "", piece) : piece));

export const number = (value) => value.toFixed(2).replace(/^-(0\.00)$/, "$1").replace("-", "−");
export const signed = (value) => (value >= 0.005 ? "+" : "") + number(value);
export const percent = (share) => `${100 * share}%`;
export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const plainName = (name) => PLAIN_NAMES[name] ?? name.replaceAll("_", " ");
