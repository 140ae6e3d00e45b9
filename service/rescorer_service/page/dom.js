export const byId = (id) => document.getElementById(id);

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
