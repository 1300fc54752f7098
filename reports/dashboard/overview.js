// The devices of one selection, side by side.

function verdictLink(device) {
  const { complete, unexpected, pass } = device.latest;
  const href = addressOf({ view: "failures", device: device.name });
  if (!complete) return h("a.chip.bad", { href }, sign("?"), "incomplete");
  if (unexpected) return h("a.chip.bad", { href }, sign("✕"), `${number(unexpected)} unexpected`);
  if (pass === "n/a") return h("span.chip.quiet", sign("–"), "nothing attempted");
  return h("span.chip.good", sign("✓"), "nothing unexpected");
}

function presentStatuses(run) {
  const all = statuses.map((status, i) => ({ name: status.name, count: run.counts[i] }));
  return all.filter(({ count }) => count > 0);
}

function statusBar(run) {
  const piece = ({ name, count }) =>
    h(`span.${looks[name][1]}`, { style: `flex-grow:${count}`, title: `${number(count)} ${name}` });
  return h("div.bar", { "aria-hidden": "true" }, presentStatuses(run).map(piece));
}

function statusCounts(device) {
  const item = ({ name, count }) => {
    const href = casesAddress(device, { status: name });
    const [mark, tone] = looks[name];
    return h("li", h(`a.${tone}`, { href }, sign(mark), h("span", name), h("b", number(count))));
  };
  return h("ul.counts", presentStatuses(device.latest).map(item));
}

function changeLine(device) {
  if (device.previous < 0) return null;
  const href = addressOf({ view: "changes", device: device.name });
  const worse = h(device.worse ? "span.bad" : "span", `▼ ${number(device.worse)} worse`);
  const fixed = h(device.fixed ? "span.good" : "span", `▲ ${number(device.fixed)} fixed`);
  return h("p.since", h("a", { href }, worse, " ", fixed, " since the last run"));
}

function deviceCard(device) {
  const run = device.latest;
  const figure = ({ key, title, meaning }) => {
    const note = run.unscored && run[`${key}Counts`] ? run.unscored : meaning;
    return h("div", { title: note }, h("dt", title), h("dd", figureOf(run, key)), h("dd.meaning", note));
  };
  return h(
    "article.card",
    h("div.card-head", h("h2", { title: device.label }, deviceLabel(device)), verdictLink(device)),
    h("p.facts", [run.hardware, run.torch && `torch ${run.torch}`].filter(Boolean).join(" · ")),
    h("dl.figures", shownMeasures().map(figure)),
    h("ul.caveats", run.caveats.map((text) => h("li", text))),
    h("div.statuses", statusBar(run), statusCounts(device)),
    changeLine(device),
  );
}

// A depth's cases follow the versions of devgauge and torch.
function planNote() {
  if (new Set(devices.map(({ latest }) => latest.planned)).size < 2) return null;
  return h("p.muted", "These runs planned different numbers of cases, so their scores compare only roughly.");
}

const partName = ({ suite, backend }) => (backend ? `${suite} · ${backend}` : suite);

function suitesPanel() {
  const names = [...new Set(devices.flatMap(({ parts }) => parts.map(partName)))].sort();
  if (names.length < 2) return null;
  const cell = (device, name) => {
    const part = device.parts.find((each) => partName(each) === name);
    if (!part) return h("td.muted", "not run");
    const q = `${part.suite}/ ${part.backend ? `backend=${part.backend}` : ""}`.trim();
    const note = `${counted(part.planned, "case")}, ${number(part.unexpected)} unexpected`;
    const figures = [part.pass, " · ", part.coverage, " · ", h("b", part.score)];
    return h("td.triple", h("a", { href: casesAddress(device, { q }) }, figures), h("small", note));
  };
  const row = (name) => h("tr", h("th", { scope: "row" }, name), devices.map((device) => cell(device, name)));
  const headings = ["Suite", ...devices.map(deviceLabel)];
  return panel("Suites and backends", "pass · coverage · score", table(headings, h("tbody", names.map(row))));
}

function badge(device) {
  const source = `data:image/svg+xml,${encodeURIComponent(device.badge)}`;
  const image = h("img", { src: source, alt: `Badge of ${device.name}` });
  return h("a", { href: device.badgeFile ?? source, download: !device.badgeFile && "badge.svg" }, image);
}

function setUpPanel() {
  const row = (device) => {
    const { started, devgauge, vendor, labels, fallbackDetection } = device.latest;
    const versions = [...new Set([devgauge && `devgauge=${devgauge}`, ...vendor, ...labels])].filter(Boolean);
    return h(
      "tr",
      h("th", { scope: "row" }, deviceLabel(device)),
      h("td", moment(started), h("small", device.title), h("small", versions.join(", "))),
      h("td.rule", fallbackDetection ?? "not recorded"),
      h("td", badge(device)),
    );
  };
  const headings = ["Device", "Latest run", "Fallback detection", "Badge"];
  return panel("What was tested", null, table(headings, h("tbody", devices.map(row))));
}

function overviewView(device) {
  const cards = h(devices.length > 1 ? "div.cards" : "div.cards.alone", devices.map(deviceCard));
  return [cards, planNote(), h("div.to-do", causesPanel(device), wantedPanel(device)), modelsPanel(), trendPanel(), suitesPanel(), setUpPanel()];
}
