/** A new element. Strings among its children are inserted as text, never as markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function format(value) {
  if (typeof value !== "number" || (Number.isInteger(value) && Math.abs(value) < 1e9)) return String(value ?? "");
  return Math.abs(value) < 0.001 || Math.abs(value) >= 1e6 ? value.toExponential(2) : value.toFixed(Math.abs(value) < 0.01 ? 4 : 3);
}

/** A sortable table that holds only as many rows as have been asked for. A column with `ends` names vertices. */
class EdgeTable {
  static PAGE = 100;

  constructor(table, more, columns, onPick) {
    Object.assign(this, { table, more, columns, onPick, sorted: null, rows: [] });
    for (const column of columns) {
      column.className = column.values.some((value) => typeof value === "number") ? "number" : "";
      const button = element("button", { onclick: () => this.sortBy(column) }, column.title);
      column.heading = element("th", { className: column.className, scope: "col" }, button);
    }
    table.tHead.append(element("tr", {}, ...columns.map((column) => column.heading)));
    more.onclick = () => this.extend();
  }

  sortBy(column) {
    this.direction = this.sorted === column ? -this.direction : 1;
    this.sorted?.heading.removeAttribute("aria-sort");
    column.heading.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
    this.sorted = column;
    this.show(this.rows);
  }

  show(rows) {
    if (this.sorted) {
      const { values, className } = this.sorted;
      const compare = className ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
      rows.sort((a, b) => (values[a] === null) - (values[b] === null) || this.direction * compare(values[a], values[b]));
    }
    this.rows = rows;
    this.table.tBodies[0].replaceChildren();
    this.extend();
  }

  extend() {
    const body = this.table.tBodies[0], shown = body.rows.length;
    for (const row of this.rows.slice(shown, shown + EdgeTable.PAGE)) {
      body.append(element("tr", {}, ...this.columns.map((column) => this.cell(column, row))));
    }
    this.more.hidden = body.rows.length === this.rows.length;
  }

  cell({ values, ends, className }, row) {
    const text = format(values[row]);
    const content = ends ? element("button", { onclick: () => this.onPick(ends[row]) }, text) : text;
    return element("td", { className, title: String(values[row] ?? "") }, content);
  }
}
