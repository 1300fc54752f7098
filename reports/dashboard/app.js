// Draws the view that the address names, and wires up the page's controls.

const views = new Map([
  ["overview", { title: "Overview", draw: overviewView }],
  ["heatmap", { title: "Heat map", draw: heatmapView }],
  ["failures", { title: "Failures", draw: failuresView }],
  ["changes", { title: "Changes", draw: changesView }],
  ["skips", { title: "Skips", draw: skipsView }],
  ["cases", { title: "Cases", draw: casesView }],
]);
const [main, search, dialog, themeButton, viewLinks] = ["main", "search", "case", "theme", "views"].map((id) =>
  document.getElementById(id),
);

const viewName = (view) => (views.has(view.view) ? view.view : "overview");
const deviceIn = (view) => allSeries.find(({ name }) => name === view.device) ?? allSeries[0];

const levelMeanings = {
  bringup: "what a new backend needs first",
  inference: "the forward ops of current models",
  training: "current models' ops, gradients and optimisers",
};

// Names the selection that the page shows, and leads to the others, on the same device if it has them.
function selectionBar(current) {
  const others = allSeries.filter((each) => each.selection !== current.selection && each === peersOf(each)[0]);
  const link = (first) => {
    const { name, title } = peersOf(first).find(({ label }) => label === current.label) ?? first;
    return h("a", { href: addressOf({ view: readAddress().view, device: name }) }, `${title} (${peersOf(first).map(({ label }) => label).join(", ")})`);
  };
  return h(
    "div.selection",
    h("p", h("strong", current.title), h("span.muted", levelMeanings[current.level] ?? "not a level's score")),
    others.length > 0 && h("nav", { "aria-label": "Selections" }, h("span.muted", "Not comparable:"), others.map(link)),
  );
}

function toolbar(current) {
  const figures = shownMeasures().map(({ key, title }) => h("span", `${title} `, h("b", figureOf(current.latest, key))));
  return h("div.toolbar", deviceLinks(current), h("p.summary", figures));
}

function drawView(view) {
  const name = viewName(view);
  const device = deviceIn(view);
  devices = peersOf(device);
  const { title, draw } = views.get(name);
  const focused = document.activeElement;
  const links = [...views].map(([each, { title: text }]) => {
    const href = addressOf({ view: each, device: view.device, q: each !== "overview" && view.q });
    return h("a", { href, "aria-current": each === name && "page" }, text);
  });
  viewLinks.replaceChildren(...links);
  main.replaceChildren();
  const top = name !== "overview" && [toolbar(device), incompleteNote(device)];
  fill(main, {}, [h("h1.hidden", title), selectionBar(device), top, draw(device, view)]);
  document.title = name === "overview" ? "devgauge" : `${title} of ${device.label} · devgauge`;
  if (!focused.isConnected) main.focus({ preventScroll: true });
  announce(main.querySelector(".panel h2, .empty")?.textContent ?? title);
}

let drawnAddress;

// Opening a case leaves the view behind it as it is, with its scroll position and its pages.
function draw() {
  const view = readAddress();
  const address = addressWith({ case: "" });
  if (address !== drawnAddress) {
    drawView(view);
    if (drawnAddress !== undefined) scrollTo(0, 0);
    drawnAddress = address;
  }
  if (search.value !== (view.q ?? "")) search.value = view.q ?? "";
  if (view.case) {
    dialog.replaceChildren(...caseDetail(deviceIn(view), view.case, () => dialog.close()));
    if (!dialog.open) dialog.showModal();
  } else if (dialog.open) {
    dialog.close();
  }
}

function replaceAddress(changes) {
  history.replaceState(null, "", addressWith(changes));
  draw();
}

search.oninput = () => {
  const name = viewName(readAddress());
  replaceAddress({ q: search.value, view: name === "overview" ? "cases" : name });
};
dialog.onclose = () => dialog.open || replaceAddress({ case: "" });
dialog.onclick = (event) => {
  if (event.target === dialog) dialog.close();
};
document.getElementById("skip").onclick = () => main.focus();
addEventListener("hashchange", draw);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey || dialog.open) return;
  event.preventDefault();
  search.focus();
  search.select();
});

// The theme follows the system's until the button is pressed. Storage may be forbidden.
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme;

function showTheme() {
  const dark = chosenTheme ? chosenTheme === "dark" : systemIsDark.matches;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  themeButton.textContent = dark ? "Light mode" : "Dark mode";
}

themeButton.onclick = () => {
  chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  showTheme();
  try {
    localStorage.setItem("devgauge-theme", chosenTheme);
  } catch {}
};
systemIsDark.onchange = showTheme;
try {
  chosenTheme = localStorage.getItem("devgauge-theme");
} catch {}
showTheme();
draw();
