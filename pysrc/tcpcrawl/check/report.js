const AT_A_TIME = 100;
const LONGEST_OPEN_GROUP = 6;
const FACETS = ["verdict", "change"];
const byId = (id) => document.getElementById(id);
const form = byId("controls");

// One entry for each place that holds a link. Text from the site only ever becomes a text node.
const entries = JSON.parse(byId("rows").textContent).flatMap(({ places, ...target }, number) =>
  places.map(([link, page, line, file, column, text]) => {
    const source = file ?? page ?? "(not linked from a page)";
    const searched = [link, decoded(link), source, decoded(source), text, target.reason];
    return { ...target, number, link, source, line, column, text, searched: folded(searched.join(" ")) };
  }),
);

function decoded(url) {
  try {
    return decodeURI(url);
  } catch {
    return url;
  }
}

function folded(text) {
  return text.normalize().toLowerCase();
}

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean).flatMap((child) => [" ", child]).slice(1));
  return made;
}

function tag(kind) {
  const made = element("span", { className: "tag" }, kind);
  made.dataset.kind = kind;
  return made;
}

const note = (text) => element("span", { className: "note" }, text);
const anchor = (url, name = url) => (/^https?:\/\//.test(url) ? element("a", { href: url }, name) : name);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const distinct = (group, key) => new Set(group.map(key)).size;
const placesIn = (group) => group.filter((entry) => entry.line).length;

const position = (e) => e.line && note(`line ${e.line}${e.column ? `, column ${e.column}` : ""}`);
const quoted = (e) => e.text && element("q", {}, e.text);
const fragment = (e) => e.link !== e.url && note(e.link.slice(e.url.length));
const target = (e) => [tag(e.verdict), e.change && tag(e.change), anchor(e.url, e.name), note(e.reason)];

function grouped(group, key) {
  const groups = new Map();
  for (const entry of group) {
    if (!groups.has(key(entry))) groups.set(key(entry), []);
    groups.get(key(entry)).push(entry);
  }
  return [...groups.values()];
}

// Appends a long list in parts, so that the page stays quick.
function fill(parent, items, draw, from = 0) {
  const end = from + Math.max(from, AT_A_TIME);
  for (const item of items.slice(from, end)) parent.append(draw(item));
  if (items.length <= end) return;
  const more = element("button", {}, `Show more (${(items.length - end).toLocaleString("en")} left)`);
  more.onclick = () => (more.remove(), fill(parent, items, draw, end));
  parent.append(more);
}

function section(group, heading, fillIn) {
  const targets = distinct(group, (entry) => entry.number);
  const sizes = [targets > 1 && counted(targets, "target"), placesIn(group) && counted(placesIn(group), "place")];
  const size = element("b", { className: "size" }, sizes.filter(Boolean).join(", "));
  const details = element("details", {}, element("summary", {}, size, ...heading));
  details.open = group.length <= LONGEST_OPEN_GROUP;
  if (details.open) fillIn(details);
  else details.addEventListener("toggle", () => fillIn(details), { once: true });
  return details;
}

const listOf = (group, item) => (details) =>
  fill(details.appendChild(element("ul", {})), group, (e) => element("li", {}, ...item(e)));

function targetSection(group) {
  const place = (e) => [anchor(e.source), position(e), quoted(e), fragment(e)];
  return section(group, target(group[0]), listOf(group, place));
}

function causeSection(group) {
  const [first] = group;
  if (first.cause === first.name) return targetSection(group);
  const targets = grouped(group, (entry) => entry.number);
  return section(group, [tag(first.verdict), first.cause], (details) => fill(details, targets, targetSection));
}

function pageSection(group) {
  const item = (e) => [position(e), quoted(e), ...target(e)];
  return section(group, [anchor(group[0].source)], listOf(group, item));
}

const biggestFirst = (groups) => groups.sort((one, other) => other.length - one.length);
const GROUPINGS = {
  cause: [(shown) => grouped(shown, (e) => e.verdict + e.cause), causeSection], // Ranked already.
  target: [(shown) => biggestFirst(grouped(shown, (e) => e.number)), targetSection],
  page: [(shown) => biggestFirst(grouped(shown, (e) => e.source)), pageSection],
};

function show() {
  const chosen = new FormData(form);
  const text = folded(chosen.get("text").trim());
  // A row of boxes with none ticked leaves the choice to the other row.
  const ticked = FACETS.map((facet) => [facet, chosen.getAll(facet)]).filter(([, kinds]) => kinds.length);
  const passes = (entry) => ticked.every(([facet, kinds]) => kinds.includes(entry[facet] ?? "other"));
  const shown = entries.filter((entry) => ticked.length && passes(entry) && entry.searched.includes(text));
  const [groupsOf, draw] = GROUPINGS[chosen.get("group")];
  byId("groups").replaceChildren();
  fill(byId("groups"), groupsOf(shown), draw);
  const links = counted(distinct(shown, (e) => e.verdict + e.link), "link");
  const targets = counted(distinct(shown, (e) => e.number), "target");
  byId("count").textContent = shown.length
    ? `Showing ${links} to ${targets}, in ${counted(placesIn(shown), "place")}.`
    : "Nothing to show.";
}

for (const facet of FACETS) {
  byId(facet).hidden = !entries.some((entry) => entry[facet]);
  for (const kind of byId(facet).hidden ? [] : new Set(entries.map((entry) => entry[facet] ?? "other"))) {
    const box = element("input", { type: "checkbox", name: facet, value: kind, checked: true });
    byId(facet).append(element("label", {}, box, tag(kind)));
  }
}

// The history keeps the controls, so that Back returns to the same list.
const inputs = [...form.querySelectorAll("input")];
const stateOf = (input) => (input.type === "search" ? "value" : "checked");
if (history.state?.length === inputs.length) {
  inputs.forEach((input, number) => (input[stateOf(input)] = history.state[number]));
}
form.hidden = !entries.length;
form.onsubmit = (event) => event.preventDefault();
form.oninput = () => {
  show();
  history.replaceState(inputs.map((input) => input[stateOf(input)]), "");
};
show();
