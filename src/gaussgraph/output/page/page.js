const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const lowered = data.names.map((name) => name.toLowerCase());
const picture = new Picture(byId("picture"), data, select);
const endColumns = ["source", "target"].map(
  (title) => ({ title, ends: data[title], values: data[title].map((v) => data.names[v]) }));
const table = new EdgeTable(byId("edges"), byId("more"), [...endColumns, ...data.edgeColumns], visit);

function select(vertex) {
  picture.selected = vertex;
  picture.marked = new Set();
  byId("search").value = "";
  byId("matches").hidden = true;
  byId("vertex").hidden = vertex < 0;
  if (vertex >= 0) {
    byId("vertex-name").textContent = data.names[vertex];
    byId("vertex-facts").replaceChildren(...data.vertexColumns.flatMap(
      ({ title, values }) => [element("dt", {}, title), element("dd", {}, format(values[vertex]))]));
  }
  update();
}

/** Select a vertex, and go to it unless the whole network is legible. */
function visit(vertex) {
  select(vertex);
  if (data.names.length > 100) picture.frame([vertex, ...picture.neighbors(vertex)]);
  else picture.showAll();
}

function update() {
  const { selected, marked } = picture, all = data.source.length;
  const rows = (selected < 0 ? [...data.source.keys()] : picture.incident[selected]).filter(
    (edge) => picture.shows(edge) && (!marked.size || marked.has(data.source[edge]) || marked.has(data.target[edge])));
  const count = rows.length < all ? `${rows.length.toLocaleString("en")} of ` : "";
  byId("edge-count").textContent = `Edges (${count}${all.toLocaleString("en")})`;
  table.show(rows);
  picture.redraw();
}

function search() {
  const query = byId("search").value.trim().toLowerCase();
  const found = query ? [...lowered.keys()].filter((v) => lowered[v].includes(query)) : [];
  found.sort((a, b) => lowered[a].length - lowered[b].length);
  picture.selected = -1;
  picture.marked = new Set(found);
  byId("vertex").hidden = true;
  byId("matches").hidden = !query;
  byId("matches").replaceChildren(
    ...found.slice(0, 8).map((v) => element("button", { onclick: () => visit(v) }, data.names[v])),
    found.length > 8 ? `and ${(found.length - 8).toLocaleString("en")} more` : found.length ? "" : "No such variable");
  update();
}

function drawLegend() {
  const key = (shape, color, text, style = "") =>
    element("span", {}, element("span", { className: shape, style: `color: ${color}; ${style}` }), text);
  const classKeys = (shape, kind, classes) => {
    const count = classes.reduce((most, k) => Math.max(most, k + 1), 0);
    const keys = data.palette.slice(0, Math.min(count, 8)).map((color, k) => key(shape, color, `${kind} class ${k + 1}`));
    return count > 8 ? [...keys, element("span", {}, `and ${count - 8} more`)] : keys;
  };
  const edges = picture.byClass
    ? [...classKeys("line", "edge", data.edgeClass), key("line", data.colors.edge, "in no shared class"),
       key("line", "#39434f", "negative", "border-top-style: dashed")]
    : [key("line", data.colors.positive, "positive"), key("line", data.colors.negative, "negative")];
  const widths = data.source.length ? `Width: partial correlation, up to ${format(picture.largest)} in size` : "No edges";
  byId("legend").replaceChildren(...edges, ...classKeys("dot", "vertex", data.vertexClass), widths);
}

byId("search").oninput = search;
byId("search").onkeydown = (event) => event.key === "Enter" && byId("matches").querySelector("button")?.click();
document.onkeydown = (event) => event.key === "Escape" && select(-1);
byId("clear").onclick = () => select(-1);
byId("zoom-in").onclick = () => picture.zoom(1.6);
byId("zoom-out").onclick = () => picture.zoom(1 / 1.6);
byId("zoom-all").onclick = () => picture.showAll();
byId("floor").oninput = ({ target }) => {
  picture.floor = (target.value / 100) * picture.largest;
  byId("floor-value").textContent = format(picture.floor);
  update();
};
byId("by-class").onchange = ({ target }) => {
  picture.byClass = target.checked;
  drawLegend();
  picture.redraw();
};
picture.byClass = byId("by-class").checked = data.edgeClass.some((k) => k >= 0);
byId("coloring").hidden = !picture.byClass;
drawLegend();
update();
// The panel keeps the width that the first rows gave it, so that the picture stays put as the table changes.
const panel = document.querySelector("aside");
if (panel.offsetLeft) panel.parentElement.style.gridTemplateColumns = `minmax(0, 1fr) min(52%, ${panel.offsetWidth}px)`;
