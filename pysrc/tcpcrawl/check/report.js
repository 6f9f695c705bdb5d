const GROUPS_AT_A_TIME = 200;
const LONGEST_OPEN_GROUP = 12;
const byId = (id) => document.getElementById(id);
const form = byId("controls");

// One entry for each place that holds a link. Text from the site only ever becomes a text node.
const entries = JSON.parse(byId("rows").textContent).flatMap(
  ([url, verdict, reason, change, referrers]) =>
    (referrers.length ? referrers : [[]]).map(([page, line, file]) => ({
      url, reason, page, line,
      kinds: [verdict, change].filter(Boolean),
      source: file ?? page ?? "(not linked from a page)",
    })),
);

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flatMap((child) => [" ", child]).slice(1));
  return made;
}

const note = (text) => element("span", { className: "note" }, text);
const link = (url) => (/^https?:\/\//.test(url) ? element("a", { href: url }, url) : url);
const source = (entry) => link(entry.source);
const line = (entry) => note(entry.line ? `line ${entry.line}` : "");
const target = (entry) => [...entry.kinds.map(tag), link(entry.url), note(entry.reason)];

function tag(kind) {
  const made = element("span", { className: "tag" }, kind);
  made.dataset.kind = kind;
  return made;
}

const GROUPINGS = {
  target: { key: (e) => e.kinds + e.url, heading: target, item: (e) => [source(e), line(e)] },
  page: { key: (e) => e.source, heading: (e) => [source(e)], item: (e) => [line(e), ...target(e)] },
};

function section(group, grouping) {
  const heading = element("summary", {}, ...grouping.heading(group[0]), note(`(${group.length})`));
  const details = element("details", {}, heading);
  const fill = () => {
    const list = details.appendChild(element("ul", {}));
    for (const entry of group) list.append(element("li", {}, ...grouping.item(entry)));
  };
  details.open = group.length <= LONGEST_OPEN_GROUP;
  if (details.open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

function show(limit) {
  const chosen = new FormData(form);
  const [text, kinds] = [chosen.get("text").trim().toLowerCase(), chosen.getAll("kind")];
  const grouping = GROUPINGS[chosen.get("group")];
  const groups = new Map();
  for (const entry of entries) {
    const searched = `${entry.url} ${entry.source} ${entry.reason}`.toLowerCase();
    if (!entry.kinds.every((kind) => kinds.includes(kind)) || !searched.includes(text)) continue;
    const key = grouping.key(entry);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(entry);
  }
  const shown = [...groups.values()].slice(0, limit);
  byId("groups").replaceChildren(...shown.map((group) => section(group, grouping)));
  byId("count").textContent = groups.size
    ? `${groups.size} ${chosen.get("group")}${groups.size === 1 ? "" : "s"}`
    : "Nothing to show.";
  byId("more").hidden = groups.size <= limit;
  byId("more").onclick = () => show(2 * limit);
}

for (const kind of new Set(entries.flatMap((entry) => entry.kinds))) {
  const box = element("input", { type: "checkbox", name: "kind", value: kind, checked: true });
  byId("kinds").append(element("label", {}, box, tag(kind)));
}
form.hidden = !entries.length;
form.oninput = () => show(GROUPS_AT_A_TIME);
form.onsubmit = (event) => event.preventDefault();
show(GROUPS_AT_A_TIME);
