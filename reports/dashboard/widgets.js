// What the views share. Results reach the page only as text nodes and attribute values.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// h("td.number", {title: "..."}, "12"); the attributes may be left out.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return fill(document.createElement(tag), { class: classes.join(" ") || false, ...attributes }, children);
}

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The address holds the whole view, so that a link keeps it.
const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const addressOf = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
const addressWith = (changes) => addressOf({ ...readAddress(), ...changes });
const casesAddress = (device, filters) => addressOf({ view: "cases", device: device.name, ...filters });

const numberFormat = new Intl.NumberFormat("en");
const number = (value) => numberFormat.format(value);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const isoTime = (seconds) => new Date(seconds * 1000).toISOString();
const day = (seconds) => (seconds ? isoTime(seconds).slice(0, 10) : "undated");
const moment = (seconds) => (seconds ? `${day(seconds)} ${isoTime(seconds).slice(11, 16)} UTC` : "undated");

// Each status has a sign as well as a colour.
const looks = {
  pass: ["✓", "good"],
  xpass: ["✓!", "warn"],
  xfail: ["×", "known"],
  fail: ["✕", "bad"],
  crash: ["‼", "bad"],
  timeout: ["∞", "bad"],
  missing: ["∅", "lack"],
  fallback: ["↩", "warn"],
  flaky: ["≈", "warn"],
  skip: ["»", "quiet"],
  unsupported: ["–", "quiet"],
  error: ["!", "bad"],
  not_run: ["?", "bad"],
};

const sign = (text) => h("span.sign", { "aria-hidden": "true" }, text);

function statusChip(status) {
  if (!status) return h("span.chip.absent", "absent");
  const [mark, tone] = looks[status.name];
  return h(`span.chip.${tone}`, sign(mark), status.name);
}

const emptyNote = (text) => h("p.empty", text);

function panel(title, note, ...children) {
  return h("section.panel", h("div.panel-head", h("h2", title), note && h("p", note)), children);
}

// A heading that starts with ">" is of a column of numbers.
function table(headings, body) {
  const cell = (text) =>
    typeof text === "string" && text.startsWith(">")
      ? h("th.number", { scope: "col" }, text.slice(1))
      : h("th", { scope: "col" }, text);
  return h("div.scroll", h("table", h("thead", h("tr", headings.map(cell))), body));
}

// A table that draws its rows a page at a time.
function pagedTable(headings, items, drawRow, pageSize = 100) {
  const body = h("tbody");
  const more = h("button.more", { type: "button" });
  let shown = 0;
  const showPage = () => {
    const rows = Array.from(items.slice(shown, shown + pageSize), drawRow);
    body.append(...rows);
    shown += rows.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown === items.length;
    return rows[0];
  };
  more.onclick = () => showPage().querySelector("a")?.focus();
  showPage();
  return [table(headings, body), more];
}

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

function copyable(text) {
  const code = h("code", text);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    announce(button.textContent);
  };
  const button = h("button", { type: "button", onclick: copy }, "Copy");
  return h("div.command", code, button);
}

function ruleLink(link) {
  if (!/^https?:\/\//i.test(link ?? "")) return link;
  return h("a", { href: link, rel: "noopener noreferrer" }, link);
}
