"use strict";
const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const LINE = 18;
/** The graph's measures, which agree with the style sheet. */
const NODE = { step: 52, top: 10, height: 34, left: 64, width: 100, room: 56, lane: 8 };

/** Text from the binary only ever goes through here, and so stays text. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** The last index below `length` whose start is at most `place`, or -1. */
function lastAtOrBefore(length, startOf, place) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (startOf(middle) <= place) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const blockOf = (row) => {
  const block = lastAtOrBefore(model.blocks.length, (index) => model.blocks[index][0], row);
  return row <= model.blocks[block]?.[1] ? block : -1;
};
const functionOf = (row) => lastAtOrBefore(model.functions.length, (index) => model.functions[index].row, row);
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** A list of which only the rows in sight exist. */
class Pane {
  linked = new Set();
  cursor = 0;
  shown = new Map();

  /** `pick` hears of a row that is pointed at, or chosen; `follow` of Enter. */
  constructor(id, { count, step = LINE, draw, pick, follow = () => {}, decorate = () => {} }) {
    Object.assign(this, { count, step, draw, pick, follow, decorate });
    this.list = byId(id).querySelector(".list");
    this.rows = this.list.appendChild(element("div", "rows"));
    const rowOf = (event) => event.target.closest(".row")?.index;
    this.list.onscroll = () => this.render();
    this.list.onmousemove = (event) => {
      const index = rowOf(event);
      if (index !== undefined && index !== this.pointed) pick((this.pointed = index), false);
    };
    this.list.onmouseleave = () => (this.pointed = undefined);
    this.list.onclick = (event) => {
      const index = rowOf(event);
      if (index === undefined) return;
      this.choose(index);
      if (event.target.closest("a")) follow(index);
      event.preventDefault();
    };
    this.list.onkeydown = (event) => this.key(event);
    new ResizeObserver(() => this.render()).observe(this.list);
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.floor(this.list.clientHeight / this.step);
    const moves = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (event.key === "Enter") this.follow(this.cursor);
    else if (event.key in moves) this.choose(Math.max(0, Math.min(this.count() - 1, this.cursor + moves[event.key])));
    else return;
    event.preventDefault();
  }

  choose(index) {
    if (index >= this.count()) return;
    this.cursor = index;
    this.reveal(index);
    this.pick(index, true);
  }

  reveal(index) {
    const { scrollTop, clientHeight } = this.list;
    const top = index * this.step;
    if (top >= scrollTop && top + this.step <= scrollTop + clientHeight) return;
    const nearest = top < scrollTop ? top : top + this.step - clientHeight;
    this.list.scrollTop = Math.abs(nearest - scrollTop) <= this.step ? nearest : top - clientHeight / 2;
  }

  /** Lights rows up, and goes to `goal` if there is one. */
  link(indices, goal) {
    this.linked = new Set(indices);
    if (goal !== undefined) this.reveal((this.cursor = goal));
    this.render();
  }

  reset() {
    this.rows.replaceChildren();
    this.shown.clear();
    this.cursor = this.list.scrollTop = 0;
    this.render();
  }

  render() {
    this.rows.style.height = `${this.count() * this.step}px`;
    const first = Math.max(0, Math.floor(this.list.scrollTop / this.step) - 4);
    const last = Math.min(this.count() - 1, first + Math.ceil(this.list.clientHeight / this.step) + 8);
    // Rows that stay are kept, and in order, so that a selection of text lasts and copies well.
    for (const [index, row] of this.shown) {
      if (index < first || index > last) {
        row.remove();
        this.shown.delete(index);
      }
    }
    for (let index = last; index >= first; index--) {
      if (!this.shown.has(index)) {
        const row = Object.assign(this.draw(index), { index, role: "option" });
        row.classList.add("row");
        row.style.top = `${index * this.step}px`;
        this.shown.set(index, this.rows.insertBefore(row, this.shown.get(index + 1) ?? null));
      }
      this.shown.get(index).classList.toggle("linked", this.linked.has(index));
      this.shown.get(index).ariaSelected = index === this.cursor;
    }
    this.decorate(first, last);
  }
}

const SOURCE_WORDS = {
  comment: /\/\/.*|\/\*.*?\*\/|^#.*/,
  keyword:
    /\b(?:if|else|for|while|do|switch|case|default|break|continue|return|const|static|struct|typedef|cbuffer|void|size_t|__(?:kernel|global|local|constant|private)|(?:u?(?:char|short|int|long)|half|float|double|bool)[\dx]*)\b/,
  number: /\b\d[\w.]*/,
};
const CODE_WORDS = {
  keyword: /(?<=^(?:\(.*?\) *|%\S+ = )?)[a-z][\w.]*/,
  register: /%[\w.]+|\b(?:[a-z]{1,4}(?:\d+\b|\[[\d:]+\])|vcc\w*|exec\w*)/,
  number: /\b\d[\w.]*/,
};

function colourer(words) {
  const pattern = new RegExp(Object.entries(words).map(([name, word]) => `(?<${name}>${word.source})`).join("|"), "g");
  return function* (text) {
    let end = 0;
    for (const match of text.matchAll(pattern)) {
      yield text.slice(end, match.index);
      yield element("span", Object.keys(words).find((name) => match.groups[name]), match[0]);
      end = match.index + match[0].length;
    }
    yield text.slice(end);
  };
}
const [colourSource, colourCode] = [SOURCE_WORDS, CODE_WORDS].map(colourer);

/** The rows of each statement. */
function byStatement(rows) {
  const found = new Map();
  rows.forEach(({ statements = [] }, index) => {
    for (const statement of statements) (found.get(statement) ?? found.set(statement, []).get(statement)).push(index);
  });
  return found;
}
const [linesOf, codeOf] = [model.source, model.code].map(byStatement);
let found = model.functions.map((_, index) => index);
const trail = [];

/** Lights up lines and code with their blocks. If a row of code is `chosen`, the other panes go there. */
function link(from, lines, rows, chosen) {
  const goal = (pane, index) => (chosen !== undefined && pane !== from && index >= 0 ? index : undefined);
  source.link(lines, goal(source, lines[0]));
  code.link(rows, goal(code, chosen));
  if (from !== graph) graph.link(rows.map(blockOf), goal(graph, blockOf(chosen)));
  if (chosen !== undefined) describe(functionOf(chosen));
}

function describe(number) {
  byId("figures").textContent = model.functions[number].figures.join(" · ");
  const places = [found.indexOf(number)].filter((index) => index >= 0);
  functions.link(places, places[0]);
}

const linesOfRows = (rows) =>
  [...new Set(rows.flatMap((row) => model.code[row].statements ?? []))].flatMap((statement) => linesOf.get(statement));

function jump(row) {
  if (row === undefined || row === null) return;
  trail.push(code.cursor);
  code.choose(row);
  code.list.focus();
}

const source = new Pane("source", {
  count: () => model.source.length,
  draw(index) {
    const { text, kind = "" } = model.source[index];
    return element("div", kind, element("span", "margin", index + 1), ...colourSource(text));
  },
  pick(index, isChosen) {
    const [statement] = model.source[index].statements ?? [];
    link(source, linesOf.get(statement) ?? [index], codeOf.get(statement) ?? [], isChosen ? model.source[statement]?.target : undefined);
  },
  follow: () => code.list.focus(),
});

const code = new Pane("code", {
  count: () => model.code.length,
  draw(index) {
    const { text, kind = "", address, target } = model.code[index];
    if (address === undefined) return element("div", kind, text);
    const row = element("div", kind, element("span", "margin", address), ...colourCode(text));
    if (target !== undefined) row.append("  ", Object.assign(element("a", "", `→ ${model.code[target].address}`), { href: "#", tabIndex: -1 }));
    return row;
  },
  pick(index, isChosen) {
    const { statements = [], explanation } = model.code[index];
    byId("explanation").textContent = model.explanations[explanation] ?? "";
    link(code, linesOfRows([index]), statements.length === 1 ? codeOf.get(statements[0]) : [index], isChosen ? index : undefined);
  },
  follow: (index) => jump(model.code[index].target),
});

const SVG = "http://www.w3.org/2000/svg";
const edges = document.createElementNS(SVG, "svg");

/** Lanes move together where there are more in sight than there is room for. */
function drawEdges(first, last) {
  const routes = model.routes.filter(([from, to]) => Math.min(from, to) <= last && Math.max(from, to) >= first);
  const lanes = [...new Set(routes.map(([, , lane]) => lane))].sort((a, b) => Math.abs(a) - Math.abs(b));
  const sides = [lanes.filter((lane) => lane < 0), lanes.filter((lane) => lane > 0)];
  const ranks = new Map(sides.flatMap((side) => side.map((lane, rank) => [lane, (rank + 1) * Math.min(NODE.lane, (NODE.room - 8) / side.length)])));
  const outlines = { falls: "", back: "", forward: "" };
  for (const [from, to, lane] of routes) {
    const [start, end] = [(from - first) * NODE.step + NODE.top + NODE.height, (to - first) * NODE.step + NODE.top];
    const [side, outward] = lane < 0 ? [NODE.left, -1] : [NODE.left + NODE.width, 1];
    const turn = side + outward * (8 + ranks.get(lane));
    if (lane === 0) outlines.falls += `M${NODE.left + NODE.width / 2} ${start}V${end}m-4 -5l4 5l4 -5`;
    else outlines[lane < 0 ? "back" : "forward"] += `M${side} ${start - 9}H${turn}V${end + 9}H${side}m${5 * outward} -4l${-5 * outward} 4l${5 * outward} 4`;
  }
  edges.style.top = `${first * NODE.step}px`;
  edges.replaceChildren(
    ...Object.entries(outlines).map(([name, outline]) => {
      const path = document.createElementNS(SVG, "path");
      path.setAttribute("class", name);
      path.setAttribute("d", outline);
      return path;
    }),
  );
}

const graph = new Pane("graph", {
  count: () => model.blocks.length,
  step: NODE.step,
  draw(index) {
    const rows = range(...model.blocks[index]).filter((row) => model.code[row].address !== undefined);
    const { name, row: heading } = model.functions[functionOf(rows[0])];
    const isEntry = index === 0 || model.blocks[index - 1][0] < heading;
    const label = isEntry ? element("b", "", name) : model.code[rows[0]].address;
    const hasGap = rows.some((row) => model.code[row].kind === "gap");
    return element("div", hasGap ? "gap" : "", label, "\n", element("span", "comment", `${rows.length} instr.`));
  },
  pick(index, isChosen) {
    const rows = range(...model.blocks[index]);
    graph.link([index]);
    link(graph, linesOfRows(rows), rows, isChosen ? rows[0] : undefined);
  },
  follow: () => code.list.focus(),
  decorate: drawEdges,
});
graph.rows.append(edges);

const functions = new Pane("functions", {
  count: () => found.length,
  draw(index) {
    const { name } = model.functions[found[index]];
    return Object.assign(element("div", "", name), { title: name });
  },
  pick(index, isChosen) {
    if (!isChosen) return;
    const { row } = model.functions[found[index]];
    const rows = range(row, (model.functions[found[index] + 1]?.row ?? model.code.length) - 1);
    const firstLine = linesOfRows(rows).reduce((least, line) => Math.min(least, line), Infinity);
    const firstBlock = lastAtOrBefore(model.blocks.length, (block) => model.blocks[block][0], row) + 1;
    const title = model.source.findLastIndex(({ text }, line) => line < firstLine && text === "{") - 1;
    for (const [pane, top] of [[code, row], [graph, firstBlock], [source, firstLine < Infinity ? title : -1]]) {
      if (top >= 0) pane.list.scrollTop = (pane.cursor = top) * pane.step;
      pane.link([]);
    }
    describe(found[index]);
  },
  follow: () => code.list.focus(),
});

const messages = new Pane("messages", {
  count: () => model.messages.length,
  draw(index) {
    const { text, is_gap: isGap } = model.messages[index];
    return element("div", isGap ? "gap" : "", isGap ? "gap: " : "note: ", text);
  },
  pick(index, isChosen) {
    const { row } = model.messages[index];
    if (isChosen && row !== null) code.choose(row);
    messages.render();
  },
});

function nextGap() {
  const isGap = (row) => row.kind === "gap";
  const later = model.code.findIndex((row, index) => index > code.cursor && isGap(row));
  const next = later >= 0 ? later : model.code.findIndex(isGap);
  if (next >= 0) jump(next);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const search = byId("search");
search.oninput = () => {
  const wanted = search.value.toLowerCase();
  found = model.functions.flatMap(({ name }, index) => (name.toLowerCase().includes(wanted) ? [index] : []));
  functions.linked.clear();
  functions.reset();
};
search.onkeydown = (event) => {
  event.stopPropagation();
  if (!["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
  if (event.key !== "Escape") functions.choose(0);
  (event.key === "ArrowDown" ? functions : code).list.focus();
  event.preventDefault();
};
byId("theme").onclick = switchTheme;
document.onkeydown = (event) => {
  const back = () => trail.length > 0 && code.choose(trail.pop());
  const action = { "/": () => search.select(), Backspace: back, g: nextGap, t: switchTheme }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};

document.title = byId("title").textContent = model.title;
byId("targets").textContent = model.targets.join(", ");
byId("source").hidden = model.source.length === 0;
byId("messages").hidden = model.messages.length === 0;
[source, code, graph, messages].forEach((pane) => pane.render());
describe(0);
code.list.focus();
