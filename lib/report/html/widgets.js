"use strict";

/** Strings among the children become text nodes, so nothing from the data is ever markup. */
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(label, onclick, title = "") {
  return Object.assign(make("button", "control", label), { onclick, title });
}

/** A name that may wrap after its dots and slashes. */
const breakable = (name) => name.split(/(?<=[./])/).flatMap((part) => [part, make("wbr")]);

/** Calls back once the node is laid out, and again whenever its width changes. */
function onWidthChange(node, callback) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth === width) return;
    width = node.clientWidth;
    requestAnimationFrame(callback);
  }).observe(node);
}

/** A phrase is its text, or [text, class]. */
const textOf = (phrase) => (Array.isArray(phrase) ? phrase[0] : phrase);
const toneOf = (phrase) => (Array.isArray(phrase) ? phrase[1] : "");
const counted = (count) => count.toLocaleString("en");

/** NaN ranks above every number, and a value that is absent below. */
function numberOf(phrase) {
  const text = textOf(phrase);
  if (text === "nan" || text === "inf") return Infinity;
  const number = parseFloat(text.replaceAll(",", ""));
  return Number.isNaN(number) ? -Infinity : number;
}

const collator = new Intl.Collator("en", { numeric: true });

function compareCells(column, left, right) {
  if (column.numeric) return numberOf(left) - numberOf(right) || 0;
  const rank = (cell) => (textOf(cell) ? ["bad", "warning", "good", ""].indexOf(toneOf(cell)) : 4);
  return rank(left) - rank(right) || collator.compare(textOf(left), textOf(right));
}

const ROWS_AT_ONCE = 200;

/** A table that sorts by any column. Rows are known by their index in `table.rows`. */
class TableView {
  constructor(table, { onChoose, gaugeColumn, firstOrder } = {}) {
    Object.assign(this, { table, onChoose, gaugeColumn });
    this.firstOrder = firstOrder ?? [...table.rows.keys()];
    this.keeps = () => true;
    this.limit = ROWS_AT_ONCE;
    this.sorting = null;
    this.chosen = -1;
    this.headers = table.columns.map((column, index) => {
      const header = make("th", column.numeric ? "numeric" : "", make("button", "", column.title));
      header.onclick = () => this.sortBy(index);
      return header;
    });
    this.body = make("tbody");
    this.more = make("button", "control");
    this.more.onclick = () => {
      this.limit *= 2;
      this.draw();
    };
    const head = make("thead", "", make("tr", "", this.headers));
    this.scroller = make("div", "scroller", make("table", "", head, this.body));
    const omission = table.omitted > 0 && `${counted(table.omitted)} more are in the JSON report.`;
    this.node = make("div", "stack", this.scroller, this.more, omission && make("p", "faint", omission));
    this.draw();
    onWidthChange(this.node, () => this.fit());
  }

  /** Hides columns as Need in tables.h allows, and then wraps the names, until no cell is cut off. */
  fit() {
    const { scroller } = this;
    if (!scroller.isConnected) return;
    const overflows = () => scroller.scrollWidth > scroller.clientWidth;
    const hide = (index, hidden) => {
      for (const line of scroller.firstChild.rows) line.cells[index].hidden = hidden;
    };
    const { columns } = this.table;
    columns.forEach((_, index) => hide(index, false));
    scroller.classList.remove("tight");
    const widths = this.headers.map((header) => header.offsetWidth);
    const spare = [...columns.keys()].filter((index) => columns[index].need > 0 && index !== this.sorting?.index);
    for (const index of spare.sort((a, b) => columns[b].need - columns[a].need || widths[b] - widths[a])) {
      if (overflows()) hide(index, true);
    }
    if (overflows()) scroller.classList.add("tight");
    this.endAtWholeRow();
  }

  endAtWholeRow() {
    const { scroller } = this;
    scroller.style.maxHeight = "";
    const cut = [...this.body.rows].find((line) => line.offsetTop + line.offsetHeight > scroller.clientHeight + 1);
    if (cut?.previousSibling) scroller.style.maxHeight = `${cut.offsetTop}px`;
  }

  /** Numbers start with the largest. A third click brings back the first order. */
  sortBy(index) {
    const first = this.table.columns[index].numeric ? -1 : 1;
    if (this.sorting?.index !== index) this.sorting = { index, sign: first };
    else this.sorting = this.sorting.sign === first ? { index, sign: -first } : null;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    if (this.sorting) {
      this.headers[index].setAttribute("aria-sort", this.sorting.sign > 0 ? "ascending" : "descending");
    }
    this.draw();
  }

  /** Returns how many rows are left. */
  filter(keeps) {
    this.keeps = keeps;
    this.draw();
    return this.order.length;
  }

  /** Marks a row, and scrolls the table, not the page, until it shows. */
  mark(row) {
    this.body.querySelector(".chosen")?.classList.remove("chosen");
    this.chosen = row;
    const position = this.order.indexOf(row);
    if (position >= this.limit) {
      this.limit = position + ROWS_AT_ONCE;
      this.draw();
    }
    const line = this.body.children[position];
    if (!line) return;
    line.classList.add("chosen");
    const offset = line.offsetTop - this.scroller.scrollTop;
    if (offset < line.offsetHeight || offset + line.offsetHeight > this.scroller.clientHeight) {
      const top = this.body.children[Math.max(position - 3, 0)];
      this.scroller.scrollTop = top.offsetTop - this.body.offsetTop;
    }
  }

  draw() {
    const { rows, columns } = this.table;
    this.order = this.firstOrder.filter((row) => this.keeps(rows[row]));
    if (this.sorting) {
      const { index, sign } = this.sorting;
      this.order.sort((a, b) => sign * compareCells(columns[index], rows[a][index], rows[b][index]));
    }
    const lines = this.order.slice(0, this.limit).map((row) => this.line(row));
    if (this.gaugeColumn >= 0) this.drawGauges(lines);
    this.body.replaceChildren(...lines);
    this.more.hidden = this.order.length <= this.limit;
    this.more.textContent = `Show more (${counted(this.order.length - this.limit)} left)`;
    this.fit();
  }

  drawGauges(lines) {
    const values = this.table.rows.map((cells) => numberOf(cells[this.gaugeColumn]));
    const largest = Math.max(...values.filter(Number.isFinite));
    lines.forEach((line, position) => {
      const cell = line.children[this.gaugeColumn];
      cell.classList.add("gauge");
      cell.style.setProperty("--share", `${(100 * values[this.order[position]]) / largest}%`);
    });
  }

  line(row) {
    const cells = this.table.rows[row].map((phrase, index) => {
      if (index === 0 && this.onChoose) return make("td", "name", breakable(textOf(phrase)));
      const kind = this.table.columns[index].numeric ? "numeric" : "";
      return make("td", `${kind} ${toneOf(phrase)}`, textOf(phrase));
    });
    const line = make("tr", row === this.chosen ? "chosen" : "", cells);
    if (!this.onChoose) return line;
    line.tabIndex = 0;
    line.onclick = () => this.onChoose(row);
    line.onkeydown = (event) => {
      const next = { Enter: line, ArrowUp: line.previousSibling, ArrowDown: line.nextSibling }[event.key];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
    return line;
  }
}
