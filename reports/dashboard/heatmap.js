// Ops by dtypes, for one device.

function heatRows(device, cases) {
  const rows = new Map();
  for (const at of cases) {
    const { status, unexpected = 0 } = outcomeOf(device, at);
    let row = rows.get(opOf[at]);
    if (!row) rows.set(opOf[at], (row = { op: ops[opOf[at]], cells: [], gravity: 0, unexpected: 0 }));
    const cell = (row.cells[dtypeOf[at]] ??= { planned: 0, passing: 0, worst: status });
    cell.planned++;
    cell.passing += status.passing;
    if (status.gravity > cell.worst.gravity) cell.worst = status;
    row.unexpected += unexpected;
    if (status.attempted || unexpected) row.gravity = Math.max(row.gravity, status.gravity);
  }
  return [...rows.values()];
}

// A cell shows its gravest status, and its score rounded down; the lower that is, the darker.
function heatCell(device, row, dtype, q) {
  const cell = row.cells[dtype];
  if (!cell) return h("td");
  const { planned, passing, worst } = cell;
  const [mark, tone] = looks[worst.name];
  const score = Math.floor((100 * passing) / planned);
  const label =
    `${row.op.name}, ${dtypes[dtype]}: ${number(passing)} of ${number(planned)} pass` +
    (worst.name === "pass" ? "" : `; the gravest status is ${worst.name}`);
  const attributes = {
    href: casesAddress(device, { op: row.op.key, dtype: dtypes[dtype], q }),
    title: label,
    "aria-label": label,
    tabindex: -1,
    style: `--heat:${tone === "quiet" || tone === "good" ? 11 : 30 + Math.round((100 - score) * 0.18)}%`,
  };
  const plain = passing === planned || (passing === 0 && tone === "quiet");
  return h("td", h(`a.cell.${tone}`, attributes, mark, !plain && ` ${score}%`));
}

const arrowSteps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function moveInGrid(event) {
  const step = arrowSteps[event.key];
  const from = event.target.closest("td, th");
  if (!step || !from || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { rows } = from.closest("tbody");
  let [row, column] = [from.parentElement.sectionRowIndex, from.cellIndex];
  for (let cell; (cell = rows[(row += step[0])]?.cells[(column += step[1])]); ) {
    if (cell.firstElementChild) return cell.firstElementChild.focus();
  }
}

function heatmapView(device, { q, order }) {
  const rows = heatRows(device, selectCases(device, { q }));
  if (rows.length === 0) return emptyNote("No case matches.");
  if (order !== "name") rows.sort((a, b) => b.gravity - a.gravity || b.unexpected - a.unexpected);
  const columns = [...dtypes.keys()].filter((dtype) => rows.some(({ cells }) => cells[dtype]));
  const drawRow = (row) => {
    const { key, name, suite } = row.op;
    const link = h("a", { href: casesAddress(device, { op: key, q }) }, suite === "core" ? name : key);
    return h("tr", h("th", { scope: "row" }, link), columns.map((dtype) => heatCell(device, row, dtype, q)));
  };
  const grid = pagedTable(["Op", ...columns.map((dtype) => dtypes[dtype])], rows, drawRow, 60);
  const reorder = h("a", { href: addressWith({ order: order ? "" : "name" }) }, order ? "Sort worst first" : "Sort by name");
  const legend = statuses.filter((_, i) => device.latest.counts[i]).map(statusChip);
  return panel(
    counted(rows.length, "op"),
    ["A cell shows its gravest status and the share of its cases that pass. Arrow keys move. ", reorder],
    h("p.legend", legend),
    h("div.heatmap", { onkeydown: moveInGrid }, grid),
  );
}
