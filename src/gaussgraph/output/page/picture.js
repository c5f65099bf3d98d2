/** The network on a canvas, with zoom, pan and dragging. `onPick` gets a clicked vertex, or -1. */
class Picture {
  constructor(canvas, data, onPick) {
    Object.assign(this, { canvas, data, onPick, selected: -1, floor: 0, byClass: false });
    this.marked = new Set();
    this.incident = data.names.map(() => []);
    data.source.forEach((vertex, edge) => {
      this.incident[vertex].push(edge);
      this.incident[data.target[edge]].push(edge);
    });
    this.largest = data.weight.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0) || 1;
    this.byDegree = [...data.names.keys()].sort((a, b) => this.incident[b].length - this.incident[a].length);
    this.listen();
    this.showAll();
    new ResizeObserver(() => (this.moved ? this.redraw() : this.showAll())).observe(canvas);
  }

  showAll() {
    this.frame(this.byDegree);
    this.widest = this.scale;
    this.moved = false;
  }

  /** Zoom so that these vertices fill the canvas. */
  frame(vertices) {
    const range = (values) => vertices.reduce(
      ([low, high], v) => [Math.min(low, values[v]), Math.max(high, values[v])], [Infinity, -Infinity]);
    const [[left, right], [bottom, top]] = [range(this.data.x), range(this.data.y)];
    this.center = [(left + right) / 2, (bottom + top) / 2];
    const across = Math.max(this.canvas.clientWidth - 130, 50) / (right - left);
    const down = Math.max(this.canvas.clientHeight - 80, 50) / (top - bottom);
    this.scale = Math.min(across, down, 160);
    this.moved = true;
    this.redraw();
  }

  zoom(factor, point = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const before = this.toWorld(point);
    this.scale = Math.min(Math.max(this.scale * factor, this.widest / 4), 600);
    this.hold(before, point);
  }

  /** Pan so that a place in the layout lies under a point of the canvas. */
  hold(place, point) {
    const now = this.toWorld(point);
    this.center = this.center.map((value, axis) => value + place[axis] - now[axis]);
    this.moved = true;
    this.redraw();
  }

  toWorld([x, y]) {
    return [this.center[0] + (x - this.canvas.clientWidth / 2) / this.scale,
            this.center[1] - (y - this.canvas.clientHeight / 2) / this.scale];
  }

  get radius() { return Math.min(Math.max(this.scale * 0.2, 1.2), 13); }

  neighbors(vertex) { return this.incident[vertex].map((e) => this.data.source[e] + this.data.target[e] - vertex); }

  shows(edge) { return Math.abs(this.data.weight[edge]) >= this.floor; }

  vertexAt(point) {
    const [x, y] = this.toWorld(point);
    let found = -1, nearest = ((this.radius + 5) / this.scale) ** 2;
    this.data.x.forEach((vx, v) => {
      const distance = (vx - x) ** 2 + (this.data.y[v] - y) ** 2;
      if (distance < nearest) [found, nearest] = [v, distance];
    });
    return found;
  }

  listen() {
    const { canvas } = this, at = (event) => [event.offsetX, event.offsetY];
    let grip = null;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), at(event));
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      grip = { point: at(event), place: this.toWorld(at(event)), vertex: this.vertexAt(at(event)), dragged: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!grip) return this.hover(this.vertexAt(at(event)));
      grip.dragged ||= Math.hypot(event.offsetX - grip.point[0], event.offsetY - grip.point[1]) > 4;
      if (!grip.dragged) return;
      if (grip.vertex < 0 || this.radius < 4) return this.hold(grip.place, at(event));
      [this.data.x[grip.vertex], this.data.y[grip.vertex]] = this.toWorld(at(event));
      this.redraw();
    });
    canvas.addEventListener("pointerup", () => {
      if (grip && !grip.dragged) this.onPick(grip.vertex);
      grip = null;
    });
    canvas.addEventListener("pointercancel", () => (grip = null));
  }

  hover(vertex) {
    this.canvas.style.cursor = vertex < 0 ? "" : "pointer";
    this.canvas.title = this.data.names[vertex] ?? "";
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.draw();
    });
  }

  draw() {
    const { canvas, data } = this, pen = canvas.getContext("2d"), ratio = window.devicePixelRatio;
    const width = (this.width = canvas.clientWidth), height = (this.height = canvas.clientHeight);
    [canvas.width, canvas.height] = [width * ratio, height * ratio];
    pen.scale(ratio, ratio);
    this.px = data.x.map((x) => width / 2 + (x - this.center[0]) * this.scale);
    this.py = data.y.map((y) => height / 2 - (y - this.center[1]) * this.scale);
    const inView = (v) => this.px[v] > -20 && this.px[v] < width + 20 && this.py[v] > -20 && this.py[v] < height + 20;
    const chosen = this.selected < 0 ? [...this.marked] : [this.selected, ...this.neighbors(this.selected)];
    const visible = this.byDegree.filter(inView), focus = chosen.filter(inView), fade = chosen.length ? 0.2 : 1;
    this.drawEdges(pen, data.source.keys(), fade, 0);
    this.drawVertices(pen, visible, fade, this.radius);
    if (this.selected >= 0) this.drawEdges(pen, this.incident[this.selected], 1, 1.2);
    this.drawVertices(pen, focus, 1, Math.max(this.radius, 4));
    this.drawVertices(pen, this.selected < 0 ? focus : [this.selected], 1, Math.max(this.radius, 4) + 3, "#f0a500");
    this.drawLabels(pen, chosen.length ? focus : visible.length <= 400 ? visible : []);
  }

  /** Edges are grouped by their look, since changing the pen costs more than drawing a line. */
  drawEdges(pen, edges, fade, thinnest) {
    const { data, px, py } = this, groups = new Map();
    let ink = 0;
    for (const edge of edges) {
      const a = data.source[edge], b = data.target[edge];
      if (!this.shows(edge) || Math.max(px[a], px[b]) < 0 || Math.min(px[a], px[b]) > this.width
        || Math.max(py[a], py[b]) < 0 || Math.min(py[a], py[b]) > this.height) continue;
      const level = Math.round((15 * Math.abs(data.weight[edge])) / this.largest);
      const key = ((this.byClass ? data.edgeClass[edge] + 1 : 0) * 16 + level) * 2 + (data.weight[edge] < 0);
      (groups.get(key) ?? groups.set(key, []).get(key)).push(a, b);
      ink += Math.min(Math.hypot(px[a] - px[b], py[a] - py[b]), this.width);
    }
    // A crowd is drawn faintly and in hairlines, which are also many times quicker.
    const crowding = Math.max(1, (2.5 * ink) / (this.width * this.height));
    const thickest = ink > 2e5 ? 1 / window.devicePixelRatio : Math.min(Math.max(this.scale * 0.2, 1), 7);
    for (const key of [...groups.keys()].sort((a, b) => (a & 31) - (b & 31))) {
      const ends = groups.get(key), negative = key & 1, strength = ((key >> 1) & 15) / 15;
      const bySign = negative ? data.colors.negative : data.colors.positive;
      pen.strokeStyle = this.byClass ? data.palette[(key >> 5) - 1] ?? data.colors.edge : bySign;
      pen.lineWidth = Math.max(thickest * (0.1 + 0.9 * strength), ink > 2e5 ? 0.5 : Math.max(thinnest, 0.7));
      pen.globalAlpha = Math.max((fade * (this.byClass ? 0.9 : 0.3 + 0.65 * strength)) / crowding, 0.02);
      pen.setLineDash(this.byClass && negative && ink <= 2e5 ? [7, 4] : []);
      for (let k = 0; k < ends.length; k += 2) {
        pen.beginPath();
        pen.moveTo(px[ends[k]], py[ends[k]]);
        pen.lineTo(px[ends[k + 1]], py[ends[k + 1]]);
        pen.stroke();
      }
    }
    pen.setLineDash([]);
  }

  drawVertices(pen, vertices, fade, radius, ring) {
    const { data, px, py } = this, tiny = radius < 3;
    Object.assign(pen, { globalAlpha: fade, strokeStyle: ring ?? "#39434f", lineWidth: ring ? 2.5 : 1.2 });
    let last = null;
    for (const v of vertices) {
      const color = data.palette[data.vertexClass[v]] ?? (tiny ? "#39434f" : data.colors.vertex);
      if (color !== last) pen.fillStyle = last = color;
      if (tiny) {
        pen.fillRect(px[v] - 0.75 * radius, py[v] - 0.75 * radius, 1.5 * radius, 1.5 * radius);
        continue;
      }
      pen.beginPath();
      pen.arc(px[v], py[v], radius, 0, 2 * Math.PI);
      if (!ring) pen.fill();
      pen.stroke();
    }
  }

  /** A label that would cover an earlier one is left out until the reader zooms in. */
  drawLabels(pen, vertices) {
    const font = `${vertices.length > 40 ? 10 : 13}px system-ui, sans-serif`;
    Object.assign(pen, { globalAlpha: 1, font, textAlign: "center", lineJoin: "round" });
    Object.assign(pen, { fillStyle: "#1c2430", strokeStyle: "#ffffffdd", lineWidth: 3.5 });
    const placed = [];
    for (const v of vertices.slice(0, 400)) {
      const name = this.data.names[v], text = name.length > 28 ? `${name.slice(0, 27)}…` : name;
      const half = pen.measureText(text).width / 2, x = this.px[v];
      const y = this.py[v] + (half < this.radius - 1 ? 4.5 : -Math.max(this.radius, 4) - 6);
      if (placed.some((box) => Math.abs(box.x - x) < box.half + half + 3 && Math.abs(box.y - y) < 14)) continue;
      placed.push({ x, y, half });
      if (half >= this.radius - 1) pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    }
  }
}
