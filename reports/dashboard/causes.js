// Root causes, the most harmful first. A cause is known by its rank, from 1.

const CAUSES_IN_OVERVIEW = 10;
const KERNELS_AT_A_TIME = 5;

const severityLooks = {
  wrong: ["✕", "bad"],
  crash: ["‼", "bad"],
  wrong_unusual: ["✕", "bad"],
  refusal: ["⊘", "warn"],
  missing: ["∅", "lack"],
  fallback: ["↩", "warn"],
  inaccurate: ["≈", "known"],
  no_error: ["–", "quiet"],
  not_judged: ["!", "bad"],
  stale_rule: ["✓!", "warn"],
};

function severityChip(severity) {
  const { name, title } = data.severities[severity];
  const [mark, tone] = severityLooks[name];
  return h(`span.chip.${tone}`, sign(mark), title);
}

function causeOps({ ops: names, opCount, summary }, most = names.length) {
  const words = summary.split(/\W+/);
  if (opCount === names.length && names.every((name) => words.includes(name))) return null;
  const rest = opCount - Math.min(most, names.length);
  return h("div.ops", names.slice(0, most).map((name) => h("span.op", name)), rest > 0 && h("span.muted", `and ${counted(rest, "more op")}`));
}

// `groups` are of cases, keyed by rank. The causes that the page has no room for share the last.
function causesTable(device, groups, filters) {
  const drawRow = ({ key: rank, count }) => {
    const cause = device.causes[rank];
    const link = h("a.message", { href: casesAddress(device, { ...filters, cause: rank }) }, cause?.summary ?? `${counted(device.causeCount - rank + 1, "more cause")}, which devgauge causes lists`);
    return h(
      "tr.cause",
      h("td.rank", rank),
      h("td.harm", cause && severityChip(cause.severity)),
      h("td.wide", link, cause && causeOps(cause, 5)),
      h("td.number", { "data-noun": "models" }, cause?.models ? number(cause.models) : ""),
      h("td.number", { "data-noun": "cases" }, number(count)),
    );
  };
  return h("div.causes", pagedTable(["#", "Harm", "Cause", ">Models", ">Cases"], groups, drawRow));
}

function causeGroups(device, cases) {
  return groupCases(cases, (at) => device.causeOf[at] || undefined).sort((a, b) => a.key - b.key);
}

const CAUSES_NOTE = "The most harmful first. Open one for its evidence and its repro.";

function causesNote(device) {
  const known = device.latest.counts[statuses.findIndex(({ name }) => name === "xfail")];
  const skips = h("a", { href: addressOf({ view: "skips", device: device.name, q: "xfail" }) }, counted(known, "expected failure"));
  return [CAUSES_NOTE, known > 0 && [" Not ranked: ", skips, "."]];
}

function causesPanel(device) {
  if (devices.every(({ causeCount }) => causeCount === 0)) return null;
  const first = device.causes.slice(1, CAUSES_IN_OVERVIEW + 1).map(({ cases }, i) => ({ key: i + 1, count: cases }));
  const all = h("a", { href: addressOf({ view: "failures", device: device.name }) }, `All ${counted(device.causeCount, "cause")}`);
  return panel(
    "What to fix first",
    causesNote(device),
    devices.length > 1 && deviceLinks(device),
    first.length > 0 ? causesTable(device, first, {}) : emptyNote(`No case failed unexpectedly on ${device.label}.`),
    device.causeCount > first.length && h("p.panel-foot", all),
  );
}

function wantedPanel(device) {
  if (device.wanted.length === 0) return null;
  const drawRow = ({ op, gain }) => {
    const link = h("a", { href: casesAddress(device, { q: op, status: "not passing" }) }, op);
    return h("tr", h("td.case", link, h("small", gain)));
  };
  const title = devices.length > 1 ? `What to write next on ${device.label}` : "What to write next";
  return panel(title, null, h("div.wanted", pagedTable(["Kernel, and what it would unblock"], device.wanted, drawRow, KERNELS_AT_A_TIME)));
}

function failuresView(device, { q }) {
  const groups = causeGroups(device, selectCases(device, { q }));
  if (groups.length === 0) return emptyNote(q ? "No failure matches." : "No case failed unexpectedly.");
  const title = `${counted(sumOfCounts(groups), "case")}, ${counted(q ? groups.length : device.causeCount, "cause")}`;
  return panel(title, causesNote(device), causesTable(device, groups, { q }));
}

// Heads the list of one cause's cases.
function causeDetail(device, rank) {
  const cause = device.causes[rank];
  if (!cause) return null;
  const { reason, detail } = outcomeOf(device, findCase(cause.example));
  return h(
    "section.panel.finding",
    h("p.muted", severityChip(cause.severity), ` Cause ${rank} of ${number(device.causeCount)}`, cause.models > 0 && `; used by ${counted(cause.models, "model")}`),
    h("h3.message", cause.summary),
    causeOps(cause),
    cause.evidence.length > 0 && h("ul", cause.evidence.map((line) => h("li", line))),
    h("pre", { tabindex: 0 }, [cause.example, reason, detail?.replace(/\n?^smallest: .*$/m, "")].filter(Boolean).join("\n")),
    copyable(cause.command),
  );
}
