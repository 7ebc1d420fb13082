const data = JSON.parse(document.getElementById("data").textContent);
const details = new Map(data.details?.map((detail) => [detail.row, detail]));

const nameOf = (row) => textOf(data.items.rows[row]?.[0] ?? "");
const fails = (cells) => toneOf(cells[1]) === "bad" || textOf(cells[1]) === "follows";
const titled = (title, ...nodes) => make("div", "stack", make("h3", "", title), ...nodes);

function findingNode({ kind, message, fix }, label = make("strong", "warning", kind), remark = "") {
  const advice = fix && make("p", "", "Try: ", make("code", "", fix));
  const text = make("p", "", label, ": ", message, remark && make("span", "faint", ` ${remark}`));
  return make("div", "finding stack", text, advice);
}

function listNode(title, phrases) {
  const entries = phrases.map((phrase) => make("li", toneOf(phrase), textOf(phrase)));
  return entries.length > 0 && titled(title, make("ul", "", entries));
}

function metricsNode(metrics) {
  const entries = Object.entries(metrics).map(([name, text]) => {
    const entry = make("div", "", make("dt", "", name), make("dd", "", text));
    entry.title = data.meanings[name];
    return entry;
  });
  return entries.length > 0 && make("dl", "metrics", entries);
}

const mapFrame = (map, title = map?.title) => map && { title, url: map.url, caption: mapLegend(map) };

function imageViewer({ golden, test, aspect }, maps, ...controls) {
  const frames = [{ title: "Golden", url: golden }, { title: "Test", url: test }, ...maps];
  return new Viewer(frames.filter(Boolean), aspect, ...controls).node;
}

/** The whole images, and a button that swaps them for their worst area. */
function imagesNode({ preview, closeUp, map, mismatches }) {
  const maps = [mapFrame(map, "Difference"), mapFrame(mismatches, "Mismatches")];
  if (!closeUp) return imageViewer(preview, maps);
  const whole = imageViewer(preview, maps, button("Worst area, unscaled", () => whole.replaceWith(area)));
  const back = button("Whole image", () => area.replaceWith(whole));
  const area = imageViewer(closeUp, [mapFrame(closeUp.map, "Difference")], back, make("span", "faint", closeUp.place));
  return whole;
}

function pictureNodes(detail) {
  const { tokens, map, mismatches, histogram, preview } = detail;
  const maps = () => map && new Viewer([mapFrame(map), mapFrame(mismatches)].filter(Boolean), map.aspect).node;
  return [tokens && chartNode(tokens), preview ? imagesNode(detail) : maps(), histogram && chartNode(histogram)];
}

function detailNodes(row) {
  const detail = details.get(row);
  const isNumber = /^\d+$/.test(nameOf(row));
  const name = make("h2", "name", isNumber && `${data.noun} `, nameOf(row));
  if (!detail) return [name, make("p", "faint", "The page is full; the JSON report has the details.")];
  const facts = [detail.description, detail.tolerance && `tolerance: ${detail.tolerance}`];
  const outcome = !data.lone && make("p", fails(data.items.rows[row]) ? "bad" : "", detail.outcome);
  return [
    make("div", "stack", name, outcome, make("p", "faint", facts.filter(Boolean).join("; "))),
    ...detail.findings.map((finding) => findingNode(finding)),
    listNode("Gates", detail.checks.filter((check) => data.lone || textOf(check) !== detail.outcome)),
    listNode("Notes", detail.notes),
    ...pictureNodes(detail),
    ...detail.tables.map((table) => titled(table.title, new TableView(table).node)),
    metricsNode(detail.metrics),
  ].filter(Boolean);
}

const CAUSES_AT_ONCE = 7;

/** The findings of each item that has a cause of its own. */
function causeNodes(choose) {
  const causes = data.lone ? [] : (data.causes ?? []);
  const nodes = causes.map(({ row, message, fix, alike }) => {
    const name = Object.assign(make("button", "name link", breakable(nameOf(row))), { onclick: () => choose(row) });
    name.classList.toggle("bad", fails(data.items.rows[row]));
    return findingNode({ message, fix }, name, alike);
  });
  const rest = nodes.splice(CAUSES_AT_ONCE);
  const summary = make("summary", "faint", `${counted(rest.length)} more`);
  return [...nodes, rest.length > 0 && make("details", "", summary, make("div", "stack", rest))];
}

function summaryCard(choose) {
  const verdict = make("span", `verdict ${toneOf(data.verdict)}`, textOf(data.verdict));
  const heading = make("div", "line heading", verdict, make("h1", "", data.headline));
  const findings = [...data.findings.map((finding) => findingNode(finding)), ...causeNodes(choose)];
  return make(
    "header",
    "card",
    make("div", "stack", heading, make("p", "faint", `${data.title}, on ${data.device}`)),
    findings.some(Boolean) && make("div", "stack causes", findings),
    listNode("Gates", data.checks),
    !("tensors" in data.metrics) && metricsNode(data.metrics),
  );
}

function trendCard(choose) {
  const chart = chartNode(data.trend, choose);
  if (data.tokens) chart.append(stripNode(data.tokens, data.trend.bars, choose));
  return make("section", "card trend", chart);
}

function orderControl(view) {
  const box = Object.assign(make("input"), { type: "checkbox", checked: true });
  box.oninput = () => {
    view.firstOrder = box.checked ? data.failuresFirst : [...data.items.rows.keys()];
    view.draw();
    view.mark(view.chosen);
  };
  return data.items.rows.some(fails) && make("label", "", box, " failures first");
}

function filterControls(view, ...others) {
  const { rows } = view.table;
  const search = Object.assign(make("input"), { type: "search", placeholder: "Filter" });
  search.setAttribute("aria-label", search.placeholder);
  const onlyFailing = Object.assign(make("input"), { type: "checkbox" });
  const count = make("span", "faint", `${counted(rows.length)} of ${counted(rows.length)}`);
  const apply = () => {
    const wanted = search.value.trim().toLowerCase();
    const holdsWanted = (cell, index) =>
      !view.table.columns[index].numeric && textOf(cell).toLowerCase().includes(wanted);
    const left = view.filter((cells) => (!onlyFailing.checked || fails(cells)) && cells.some(holdsWanted));
    count.textContent = `${counted(left)} of ${counted(rows.length)}`;
  };
  search.oninput = onlyFailing.oninput = apply;
  const label = rows.some(fails) && make("label", "", onlyFailing, " failing only");
  return make("div", "line", search, label, others, count);
}

/** Returns the function that shows a row's details. */
function showItems(main) {
  const panel = make("section", "card detail");
  if (data.items.rows.length === 1) {
    panel.append(...detailNodes(0));
    main.append(panel);
    return () => panel.scrollIntoView();
  }
  const show = (row) => {
    panel.replaceChildren(...detailNodes(row));
    view.mark(row);
    main.querySelector(".trend .chosen")?.classList.remove("chosen");
    main.querySelector(`.trend [data-row="${row}"]`)?.classList.add("chosen");
  };
  const choose = (row) => {
    show(row);
    panel.firstChild.scrollIntoView({ block: "nearest" });
  };
  const view = new TableView(data.items, { onChoose: choose, firstOrder: data.failuresFirst });
  const table = make("section", "card items", filterControls(view, orderControl(view)), view.node);
  const trend = data.trend && trendCard(choose);
  // The chart of a trace shows where the error starts, so it leads. Other charts follow the table.
  if (trend && data.trace) main.append(trend);
  main.append(make("div", "panes", make("div", "column", table, !data.trace && trend), panel));
  show(data.details[0]?.row ?? 0);
  return choose;
}

function scoreCard(table) {
  const titles = table.columns.map((column) => column.title);
  const gaugeColumn = Math.max(titles.indexOf("accuracy"), titles.indexOf("rows"));
  const view = new TableView(table, { gaugeColumn });
  const controls = table.rows.length > 20 && !table.columns[0].numeric && filterControls(view);
  return make("section", "card", make("h2", "", table.title), controls, view.node);
}

function showPage(main) {
  main.replaceChildren();
  main.prepend(summaryCard(data.items && showItems(main)));
  if (data.tables.length > 0) main.append(make("div", "panes", data.tables.map(scoreCard)));
  const remarks = [listNode("Assumed", data.assumed), listNode("Skipped", data.skipped)];
  if (remarks.some(Boolean)) main.append(make("footer", "card", remarks));
}

showPage(document.querySelector("main"));
