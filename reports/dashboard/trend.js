// The scores over each device's stored runs.

const measures = [
  { key: "pass", title: "Pass", meaning: "passing / attempted" },
  { key: "coverage", title: "Coverage", meaning: "attempted / planned" },
  { key: "score", title: "Score", meaning: "passing / planned" },
  { key: "ops", title: "Ops", meaning: "whose planned cases all pass" },
  { key: "models", title: "Models", meaning: "whose recorded calls all pass" },
];
const shownMeasures = () => measures.filter(({ key }) => devices.some(({ runs }) => runs.some((run) => run[key])));

// "61.20%", or "80 of 120" for ops and models.
function figureOf(run, key) {
  const counts = run[`${key}Counts`];
  return counts && !run.unscored ? `${number(counts[0])} of ${number(counts[1])}` : (run[key] ?? "n/a");
}

// Each device has a shape as well as a colour.
const markerShapes = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M-3.6-3.6h7.2v7.2h-7.2z",
  "M0-4.8L4.6 3.6h-9.2z",
  "M0-5L5 0 0 5-5 0z",
  "M0 4.8L4.6-3.6h-9.2z",
  "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
  "M4.8 0L-3.6 4.6v-9.2z",
];
const seriesClass = (device) => `series-${device.index % 6}`;
const markerShape = (device) => markerShapes[device.index % markerShapes.length];

function deviceLabel(device) {
  const marker = svg("path", { d: markerShape(device), class: "marker" });
  const attributes = { viewBox: "-6 -6 12 12", class: `key ${seriesClass(device)}`, "aria-hidden": "true" };
  return h("span.device", svg("svg", attributes, marker), device.label);
}

function deviceLinks(current) {
  const link = (device) =>
    h("a", { href: addressWith({ device: device.name, case: "", cause: "" }), "aria-current": device === current && "true" }, deviceLabel(device));
  return h("nav.devices", { "aria-label": "Devices" }, devices.map(link));
}

const plot = { width: 400, height: 170, left: 42, right: 388, top: 10, bottom: 144 };

function percentAxis(values) {
  const least = Math.min(99, ...values);
  const step = [0.25, 0.5, 1, 2, 5, 10, 20, 25].find((size) => 100 - 4 * size <= least);
  return {
    ticks: [0, 1, 2, 3, 4].map((i) => 100 - i * step),
    place: (value) => plot.top + ((100 - value) / (4 * step)) * (plot.bottom - plot.top),
  };
}

// Where start times cannot order the runs, their places in each device's list do.
function timeAxis() {
  const times = devices.flatMap(({ runs }) => runs.map(({ started }) => started));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const along = (share) => plot.left + 8 + share * (plot.right - plot.left - 16);
  if (first > 0 && last > first) {
    const label = last - first < 2 * 86400 ? moment : day;
    return { ends: [label(first), label(last)], place: (run) => along((run.started - first) / (last - first)) };
  }
  const most = Math.max(...devices.map(({ runs }) => runs.length));
  return {
    ends: ["earliest", "latest"],
    place: (run, { runs }) => along((most - runs.length + runs.indexOf(run)) / (most - 1)),
  };
}

function trendLine(device, key, x, y) {
  const runs = device.runs.filter((run) => (run[key] ?? "n/a") !== "n/a");
  const place = (run) => `${x.place(run, device)},${y.place(parseFloat(run[key]))}`;
  const marker = (run) =>
    svg(
      "path",
      { d: markerShape(device), transform: `translate(${place(run)})`, class: run.complete ? "marker" : "marker hollow" },
      svg("title", {}, `${device.label}, ${moment(run.started)}: ${run[key]}${run.complete ? "" : " (incomplete)"}`),
    );
  return svg("g", { class: seriesClass(device) }, svg("polyline", { points: runs.map(place).join(" ") }), runs.map(marker));
}

function trendChart({ key, title, meaning }) {
  const values = devices.flatMap(({ runs }) => runs.map((run) => parseFloat(run[key])));
  const x = timeAxis();
  const y = percentAxis(values.filter(Number.isFinite));
  const gridLine = (tick) => [
    svg("path", { d: `M${plot.left} ${y.place(tick)}H${plot.right}`, class: "grid" }),
    svg("text", { x: plot.left - 6, y: y.place(tick) + 3.5, "text-anchor": "end" }, `${tick}%`),
  ];
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${plot.width} ${plot.height}`, role: "img", "aria-label": `${title} by run; the table below has the figures` },
    y.ticks.map(gridLine),
    svg("text", { x: plot.left, y: plot.height - 6 }, x.ends[0]),
    svg("text", { x: plot.right, y: plot.height - 6, "text-anchor": "end" }, x.ends[1]),
    devices.map((device) => trendLine(device, key, x, y)),
  );
  return h("figure", h("figcaption", h("strong", title), " ", meaning), chart);
}

function runsTable() {
  const rows = devices.flatMap((device) => device.runs.map((run) => ({ device, run })));
  rows.sort((a, b) => b.run.started - a.run.started);
  const headings = ["Device", "Started", "torch", "Labels", ...shownMeasures().map(({ title }) => `>${title}`), ">Unexpected"];
  return pagedTable(headings, rows, ({ device, run }) =>
    h(
      "tr",
      h("td", deviceLabel(device)),
      h("td", moment(run.started), !run.complete && " (incomplete)"),
      h("td", run.torch),
      h("td", run.labels.join(", ")),
      shownMeasures().map(({ key }) => h("td.number", figureOf(run, key))),
      h("td.number", number(run.unexpected)),
    ),
  );
}

function trendPanel() {
  if (devices.every(({ runs }) => runs.length < 2)) return null;
  return panel(
    "Trend",
    h("span.legend", devices.map(deviceLabel)),
    h("div.charts", shownMeasures().map(trendChart)),
    h("details", h("summary", "Every stored run"), runsTable()),
  );
}
