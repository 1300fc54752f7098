// Models by devices.

const holdsModels = ({ models }) => models.length > 0;

function modelCell(device, name) {
  const model = device.models.find((each) => each.name === name);
  if (!model) return h("td.muted", "not run");
  const { state, planned, passing } = model;
  const [mark, tone, text] = {
    passing: ["✓", "good", "all recorded calls pass"],
    failing: ["✕", "bad", `${number(passing)} of ${number(planned)} pass`],
    partial: ["◔", "quiet", `partly tested: ${number(passing)} pass`],
  }[state];
  return h("td", h(`a.chip.${tone}`, { href: casesAddress(device, { q: `models/${name}/`, status: passing < planned && "not passing" }) }, sign(mark), text));
}

// A selection with no models borrows the matrix of the first that has some, and names it.
function modelsPanel() {
  const source = devices.find(holdsModels) ?? allSeries.find(holdsModels);
  if (!source) return null;
  const columns = peersOf(source);
  const names = [...new Set(columns.flatMap(({ models }) => models.map(({ name }) => name)))].sort();
  const row = (name) => h("tr", h("th", { scope: "row" }, name), columns.map((device) => modelCell(device, name)));
  const note = ["Each recorded call is replayed alone; no model is run end to end.", !devices.includes(source) && ` From the runs of ${source.title}.`];
  return panel("Models", note, h("div.matrix", table(["Model", ...columns.map(deviceLabel)], h("tbody", names.map(row)))));
}
