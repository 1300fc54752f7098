// The list of cases, and one case on every device.

const filterNames = ["status", "op", "dtype", "cause", "reason", "change"];

function filterChips(view) {
  const chip = (name) =>
    h(
      "a.filter",
      { href: addressWith({ [name]: "" }), "aria-label": `Remove the filter ${name}: ${view[name]}` },
      h("small", name),
      h("span", view[name]),
      sign("✕"),
    );
  const active = filterNames.filter((name) => view[name]);
  return active.length > 0 && h("p.legend", active.map(chip));
}

// A reason that the page had no room for gives way to its cause.
const messageOf = (device, at) => outcomeOf(device, at)?.reason ?? device.causes[device.causeOf[at]]?.summary;

function caseRow(device, at) {
  const outcome = outcomeOf(device, at);
  const before = changeOf(device, at) >= 0 && h("small", `was ${statusBefore(device, at)?.name ?? "absent"}`);
  const link = h("a", { href: addressWith({ case: idOf(at) }) }, idOf(at));
  return h(
    "tr",
    h("td.case", link, h("small", messageOf(device, at))),
    devices.map((each) => h("td", statusChip(outcomeOf(each, at)?.status), each === device && before)),
  );
}

function casesView(device, view) {
  const cases = selectCases(device, view);
  const headings = ["Case", ...devices.map(deviceLabel)];
  const list = cases.length ? pagedTable(headings, cases, (at) => caseRow(device, at)) : emptyNote("No case matches.");
  return [causeDetail(device, Number(view.cause)), panel(counted(cases.length, "case"), null, filterChips(view), list)];
}

function caseOnDevice(device, at) {
  const outcome = outcomeOf(device, at);
  const head = h("h3", deviceLabel(device), statusChip(outcome?.status));
  if (changeOf(device, at) >= 0) head.append(h("small", `was ${statusBefore(device, at)?.name ?? "absent"}`));
  if (!outcome) return h("section", head);
  const { detail, cut, rule, link, expires } = outcome;
  const [message, rank] = [messageOf(device, at), device.causeOf[at]];
  const command = rerunCommand(device, at);
  return h(
    "section",
    head,
    message && h("p.message", message),
    detail && h("pre", { tabindex: 0 }, detail),
    cut && h("p.muted", "Shortened to keep this page small; results.jsonl has the whole message."),
    device.causes[rank] && h("p", h("a", { href: casesAddress(device, { cause: rank }) }, `Cause ${rank}: ${device.causes[rank].summary}`)),
    rule && h("p.muted", `Rule at ${rule}`, expires && `, expires ${expires}`, " ", ruleLink(link)),
    command && copyable(command),
  );
}

function caseDetail(device, id, close) {
  const at = findCase(id);
  const order = [device, ...devices.filter((each) => each !== device)];
  return [
    h("div.dialog-head", h("h2", { id: "case-title" }, id), h("button", { type: "button", onclick: close }, "Close")),
    ...(at < 0 ? [emptyNote("These runs hold no such case.")] : order.map((each) => caseOnDevice(each, at))),
  ];
}
