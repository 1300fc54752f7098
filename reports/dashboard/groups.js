// The views that group cases: changes by kind, and skips by reason.

const OPS_SHOWN = 8;

function opLinks(device, group, filters) {
  const ranked = [...group.ops].sort((a, b) => b[1] - a[1]);
  const link = ([op, count]) =>
    h("a.op", { href: casesAddress(device, { ...filters, op: ops[op].key }) }, ops[op].name, h("span", number(count)));
  const rest = ranked.length - OPS_SHOWN;
  return h("div.ops", ranked.slice(0, OPS_SHOWN).map(link), rest > 0 && h("span.muted", `and ${counted(rest, "more op")}`));
}

function groupCells(device, group, title, filters) {
  const link = h("a.message", { href: casesAddress(device, filters) }, title || "no reason was given");
  return [h("td.wide", link, opLinks(device, group, filters)), h("td.number", number(group.count))];
}

const sumOfCounts = (groups) => groups.reduce((sum, { count }) => sum + count, 0);

function incompleteNote({ latest }) {
  if (latest.complete) return null;
  return h("p.warning", sign("?"), `${latest.shortfall[0].toUpperCase()}${latest.shortfall.slice(1)}.`);
}

function changesView(device, { q }) {
  if (device.previous < 0) return emptyNote("There is no earlier complete run of this device and selection to compare with.");
  const since = `Since the run of ${moment(device.runs[device.previous].started)}`;
  const groups = groupCases(selectCases(device, { q, change: "any" }), (at) => changeOf(device, at));
  if (groups.length === 0) return emptyNote(q ? "No change matches." : `${since}, nothing has changed.`);
  groups.sort((a, b) => a.key - b.key);
  const drawRow = (group) => {
    const { title, worse, fixed } = data.changes[group.key];
    const [tone, mark, word] = worse ? ["bad", "▼", "worse"] : fixed ? ["good", "▲", "better"] : ["quiet", "◆", "other"];
    return h("tr", h("td", h(`span.chip.${tone}`, sign(mark), word)), groupCells(device, group, title, { change: title, q }));
  };
  const causes = causeGroups(device, selectCases(device, { q, change: "worse" }));
  return [
    causes.length > 0 && panel(`${counted(causes.length, "cause")} of regressions`, CAUSES_NOTE, causesTable(device, causes, { q, change: "worse" })),
    panel(counted(sumOfCounts(groups), "change"), since, pagedTable(["Effect", "Change and ops", ">Cases"], groups, drawRow)),
  ];
}

function ageCell(device, { since }) {
  if (!since) return h("td.muted", "unknown");
  const days = Math.floor((device.latest.started - since) / 86400);
  const bound = since === device.runs[0].started ? "at least " : "";
  return h("td.tight", `${bound}${counted(days, "day")}`, h("small", `since ${day(since)}`));
}

function ruleCell(device, { rule, link, expires }) {
  const expired = expires && device.latest.started > 0 && expires < day(device.latest.started);
  const expiry = expires && h(expired ? "small.bad" : "small", `${expired ? "! expired" : "expires"} ${expires}`);
  return h("td.rule", h("span", { title: rule }, rule?.split("/").at(-1)), expiry, link && h("small", ruleLink(link)));
}

function skipsView(device, { q }) {
  const kinds = ["skip", "xfail", "unsupported"];
  const groups = groupCases(selectCases(device, { q }), (at) => {
    const outcome = outcomeOf(device, at);
    return kinds.includes(outcome.status.name) ? reasonKey(outcome) : undefined;
  });
  if (groups.length === 0) return emptyNote(q ? "No skip matches." : "Nothing is skipped, unsupported or expected to fail.");
  const first = (group) => outcomeOf(device, group.first);
  const rank = (group) => kinds.indexOf(first(group).status.name);
  groups.sort((a, b) => rank(a) - rank(b) || first(a).since - first(b).since || b.count - a.count);
  const drawRow = (group) => {
    const outcome = first(group);
    const cells = groupCells(device, group, outcome.reason, { reason: group.key, q });
    return h("tr", h("td", statusChip(outcome.status)), cells, ageCell(device, outcome), ruleCell(device, outcome));
  };
  return panel(
    `${counted(sumOfCounts(groups), "case")} set aside, for ${counted(groups.length, "reason")}`,
    "Oldest first. An age runs from the first stored run with that reason to the latest.",
    pagedTable(["Status", "Reason and ops", ">Cases", "Age", "Rule"], groups, drawRow),
  );
}
