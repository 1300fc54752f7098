// Unpacks the data that dashboard.c and dashboard_cases.c write. A case is an index into typed
// arrays, so that no view makes an object for each one.

const data = JSON.parse(document.getElementById("data").textContent);
const { statuses, dtypes, devices: allSeries } = data;
const peersOf = (device) => allSeries.filter(({ selection }) => selection === device.selection);
// The views see only the devices of one selection, since the scores of two do not compare.
let devices = [];

const caseCount = data.families.reduce((sum, family) => sum + family[3].length, 0);
const familyOf = new Uint32Array(caseCount);
const tailOf = new Uint32Array(caseCount);
const opOf = new Uint32Array(caseCount);
const dtypeOf = new Uint8Array(caseCount);
const ops = [];

function unpackCases() {
  const opIndexes = new Map();
  let at = 0;
  data.families.forEach(([suite, name, , tails], family) => {
    const key = `${suite}/${name}`;
    if (!opIndexes.has(key)) opIndexes.set(key, ops.push({ suite, name, key }) - 1);
    familyOf.fill(family, at, at + tails.length);
    opOf.fill(opIndexes.get(key), at, at + tails.length);
    for (const tail of tails) {
      dtypeOf[at] = data.tails[tail][0];
      tailOf[at++] = tail;
    }
  });
}

function unpackRuns(runs, values) {
  for (let i = 0, at = 0; i < runs.length; at += runs[i + 1], i += 2) {
    values.fill(runs[i], at, at + runs[i + 1]);
  }
  return values;
}

function unpackDevice(device, index) {
  const { outcomes, cases, changes, ranks, causes, causeCount, wanted } = data.results[index];
  for (const outcome of outcomes.slice(1)) outcome.status = statuses[outcome.status];
  Object.assign(device, { outcomes, causes, causeCount, wanted, latest: device.runs.at(-1), worse: 0, fixed: 0 });
  device.index = [...new Set(allSeries.map(({ label }) => label))].indexOf(device.label);
  device.causeOf = unpackRuns(ranks, new Uint16Array(caseCount));
  device.outcomeOf = unpackRuns(cases, new Uint32Array(caseCount));
  device.changeOf = unpackRuns(changes, new Uint8Array(caseCount));
  for (let i = 0; i < changes.length; i += 2) {
    const change = data.changes[(changes[i] >> 4) - 1];
    if (change?.worse) device.worse += changes[i + 1];
    if (change?.fixed) device.fixed += changes[i + 1];
  }
}

unpackCases();
allSeries.forEach(unpackDevice);

const idOf = (at) => data.families[familyOf[at]][2] + data.tails[tailOf[at]][1];
// Null where the device's latest run does not hold the case.
const outcomeOf = (device, at) => device.outcomes[device.outcomeOf[at]];
// An index into data.changes, or -1.
const changeOf = (device, at) => (device.changeOf[at] >> 4) - 1;
const statusBefore = (device, at) => statuses[(device.changeOf[at] & 15) - 1];

function findCase(id) {
  for (let at = 0; at < caseCount; at += data.families[familyOf[at]][3].length) {
    const [, , start, tails] = data.families[familyOf[at]];
    if (!id.startsWith(start)) continue;
    const found = tails.findIndex((tail) => start + data.tails[tail][1] === id);
    if (found >= 0) return at + found;
  }
  return -1;
}

// Tests whether a case's id holds `word`. Ids are not built: each family and tail is tested once.
function idTest(word) {
  const inTail = data.tails.map((tail) => tail?.[1].toLowerCase().includes(word));
  const inFamily = data.families.map((family) => family[2].toLowerCase().includes(word));
  // A tail starts with a slash, so only there can the word span the two.
  const spans = [...word.matchAll(/\//g)].map(({ index }) => [
    data.families.map((family) => family[2].toLowerCase().endsWith(word.slice(0, index))),
    data.tails.map((tail) => tail?.[1].toLowerCase().startsWith(word.slice(index))),
  ]);
  return (at) =>
    inFamily[familyOf[at]] ||
    inTail[tailOf[at]] ||
    spans.some(([ends, starts]) => ends[familyOf[at]] && starts[tailOf[at]]);
}

function wordTest(device, word) {
  const inId = idTest(word);
  const inMessage = device.outcomes.map((outcome) => {
    if (!outcome) return false;
    const { status, reason, detail } = outcome;
    outcome.text ??= [reason, detail].join("\n").toLowerCase();
    return status.name === word || outcome.text.includes(word);
  });
  const inCause = device.causes.map((cause) => cause?.summary.toLowerCase().includes(word));
  return (at) => inMessage[device.outcomeOf[at]] || inCause[device.causeOf[at]] || inId(at);
}

const reasonKey = (outcome) => (outcome.reasonKey ??= `${outcome.status.name} ${outcome.reason ?? ""}`);

// The indexes of the device's cases that pass the filters of the page's address.
function selectCases(device, { q, op, dtype, status, cause, reason, change }) {
  const words = (q ?? "").toLowerCase().split(/[\s*]+/).filter(Boolean);
  const tests = words.map((word) => wordTest(device, word));
  const allowed = device.outcomes.map((outcome) => {
    if (!outcome) return Boolean(change) && !status && !cause && !reason;
    const matches = { unexpected: outcome.unexpected, "not passing": !outcome.status.passing, [outcome.status.name]: true };
    if (status && !matches[status]) return false;
    return !reason || reasonKey(outcome) === reason;
  });
  const opIndex = ops.findIndex(({ key }) => key === op);
  const dtypeIndex = dtypes.indexOf(dtype);
  const changes = data.changes.map(({ title, worse }) => change === "any" || (change === "worse" && worse) || title === change);
  if (op) tests.unshift((at) => opOf[at] === opIndex);
  if (dtype) tests.unshift((at) => dtypeOf[at] === dtypeIndex);
  if (cause) tests.unshift((at) => device.causeOf[at] === Number(cause));
  if (change) tests.unshift((at) => device.changeOf[at] && changes[changeOf(device, at)]);

  const selected = new Uint32Array(caseCount);
  let count = 0;
  next: for (let at = 0; at < caseCount; at++) {
    if (!allowed[device.outcomeOf[at]]) continue;
    for (const test of tests) if (!test(at)) continue next;
    selected[count++] = at;
  }
  return selected.subarray(0, count);
}

// Groups cases by `keyOf`, leaving out those for which it gives undefined.
function groupCases(cases, keyOf) {
  const groups = new Map();
  for (const at of cases) {
    const key = keyOf(at);
    if (key === undefined) continue;
    let group = groups.get(key);
    if (!group) groups.set(key, (group = { key, first: at, count: 0, ops: new Map() }));
    group.count++;
    group.ops.set(opOf[at], (group.ops.get(opOf[at]) ?? 0) + 1);
  }
  return [...groups.values()];
}

function rerunCommand(device, at) {
  const { rerun } = device.parts.find(({ suite }) => suite === ops[opOf[at]].suite);
  return outcomeOf(device, at).rerun ?? (rerun && `${rerun}'${idOf(at).replaceAll("'", "'\\''")}'`);
}
