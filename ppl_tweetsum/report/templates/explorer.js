// The panel to which every word, bar and aspect of the page leads.

const ROWS_AT_ONCE = 50;
const explorer = document.getElementById("explorer");
const byId = (id) => document.getElementById(id);
const wordsField = explorer.querySelector("input");
let filter = {};
let unlisted = [];

function explore(chosen) {
  filter = chosen;
  if (wordsField.value !== (filter.words ?? "")) wordsField.value = filter.words ?? "";
  if (!explorer.open) explorer.showModal();
  const found = findPosts(filter);
  showFilters();
  showCount(found);
  showCourse(found);
  const copies = new Map();
  for (const post of found) (copies.get(post.wording) ?? copies.set(post.wording, []).get(post.wording)).push(post);
  unlisted = [...copies.values()];
  if (byId("order").value === "copies") unlisted.sort((one, other) => other.length - one.length);
  byId("results").replaceChildren();
  listMore();
  explorer.scrollTop = 0;
}

function showFilters() {
  const names = {
    stretch: stretchName,
    aspect: (id) => `Aspect ${id}: ${data.groups.aspect[id]?.[0] ?? ""}`,
    line: (id) => `Behind “${data.groups.line[id][0]}”`,
    section: (id) => data.groups.section[id][0],
  };
  const chips = Object.keys(names).filter((kind) => kind in filter).map((kind) => {
    const { [kind]: value, ...rest } = filter;
    return element("button", { title: "Remove this filter", onclick: () => explore(rest) }, element("bdi", {}, names[kind](value)));
  });
  byId("filters").replaceChildren(...chips);
}

/** Return how many of all the event's posts fit the filter, if the page's own counts tell. */
function trueCount() {
  const { words, stretch, ...groups } = filter;
  const kinds = Object.keys(groups);
  if (words?.trim() || kinds.length + Boolean(stretch) > 1) return undefined;
  if (!stretch) return kinds.length ? data.groups[kinds[0]][groups[kinds[0]]]?.[1] : data.total;
  const { edges, layers } = data.charts.volume;
  const [first, last] = stretch.map((edge) => edges.indexOf(edge));
  return first < 0 || last < 0 ? undefined : sum(layers.flatMap((layer) => layer.counts.slice(first, last)));
}

function showCount(found) {
  const all = posts.length < data.total ? trueCount() : found.length;
  const isSample = all !== found.length;
  byId("found").textContent = !isSample ? counted(all, "post") : all ? `${grouped(found.length)} of ${counted(all, "post")}` : `${counted(found.length, "post")} in the sample`;
  byId("sampled").hidden = !isSample;
  byId("sampled").textContent = `This list and its chart are of a sample: ${grouped(posts.length)} of the event's ${counted(data.total, "post")}.`;
}

function showCourse(found) {
  const [holder, whole] = [byId("course"), data.charts[`section-${filter.section}`] ?? data.charts.volume];
  holder.hidden = !whole || found.length < 2;
  if (holder.hidden) return;
  // A day's posts are drawn over that day, and not over the whole event.
  const edgeAt = (post) => whole.edges.findLastIndex((edge) => edge <= post.time);
  const own = [whole.edges[edgeAt(found[0])], whole.edges[edgeAt(found.at(-1)) + 1]];
  const stretch = filter.stretch ?? ("section" in filter && own.every(Number.isFinite) ? own : null);
  const { edges, step } = stretch ? binsOf(stretch, whole) : whole;
  const counts = edges.slice(1).map(() => 0);
  for (const post of found) {
    const bin = edges.findLastIndex((edge) => edge <= post.time);
    if (bin in counts) counts[bin] += 1;
  }
  const layers = [{ counts, colour: "{{ muted }}", aspect: null }];
  drawChart(holder, { edges, step, layers, height: 90, section: null }, (chosen) => explore({ ...filter, ...chosen }));
}

function listMore() {
  const patterns = patternsOf(filter.words);
  const anyWord = patterns.length && new RegExp(`(${patterns.map((pattern) => pattern.source).join("|")})`, "iu");
  byId("results").append(...unlisted.splice(0, ROWS_AT_ONCE).map((copies) => row(copies, anyWord)));
  byId("more").hidden = !unlisted.length;
}

/** Return the row of posts with one wording. It names the first of them. */
function row(copies, anyWord) {
  const post = copies[0];
  const at = local(post.time);
  const pieces = anyWord ? post.wording.text.split(anyWord) : [post.wording.text || "(no text)"];
  const label = data.groups.aspect[post.aspect]?.[0];
  const aspect = { className: "lead chip", onclick: () => explore({ aspect: post.aspect }) };
  return element(
    "li", { className: `aspect-${post.aspect}` },
    element("p", { className: "post", dir: "auto" }, ...pieces.map((piece, number) => (number % 2 ? element("mark", {}, piece) : piece))),
    element(
      "p", { className: "meta" },
      element("time", {}, `${at.day} ${at.year}, ${at.time}`),
      post.author && element("span", { className: "author" }, post.isRepost ? "reposted by " : "by ", element("bdi", {}, post.author)),
      post.url && element("a", { href: post.url, target: "_blank", rel: "noopener noreferrer" }, `original on ${post.url.split("/")[2]}`),
      element("span", {}, "id\u00a0", element("bdi", {}, post.id)),
      copies.length > 1 && element("b", { className: "count" }, `${grouped(copies.length)} times`),
      label && !("aspect" in filter) && element("button", aspect, element("b", {}, `${post.aspect}`), " ", element("bdi", {}, label)),
    ),
  );
}

function drawCharts() {
  for (const figure of document.querySelectorAll("[data-chart]")) {
    if (!figure.querySelector(".chart")) figure.prepend(element("div", { className: "chart" }));
    drawChart(figure.firstChild, data.charts[figure.dataset.chart], explore).then(() => figure.classList.add("drawn"));
  }
}

for (const lead of document.querySelectorAll("[data-filter]")) {
  lead.disabled = false;
  lead.addEventListener("click", () => explore(JSON.parse(lead.dataset.filter)));
}
for (const button of document.querySelectorAll("dialog .close")) button.onclick = () => button.closest("dialog").close();
byId("tools").onsubmit = (event) => {
  event.preventDefault();
  explore({ words: event.target.words.value });
};
let typing;
for (const [type, wait] of [["input", 200], ["submit", 0]]) {
  wordsField.form.addEventListener(type, (event) => {
    event.preventDefault();
    clearTimeout(typing);
    typing = setTimeout(() => explorer.open && explore({ ...filter, words: wordsField.value }), wait);
  });
}
byId("order").onchange = () => explore(filter);
byId("more").onclick = listMore;
isNarrow.onchange = drawCharts;
document.documentElement.classList.add("scripts-run");
drawCharts();
