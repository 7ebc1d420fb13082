const data = JSON.parse(document.getElementById("data").textContent);
const details = new Map(data.details?.map((detail) => [detail.row, detail]));

const nameOf = (row) => textOf(data.items.rows[row]?.[0] ?? "");
const fails = (cells) => toneOf(cells[1]) === "bad";
const titled = (title, ...nodes) => make("div", "stack", make("h3", "", title), ...nodes);

function findingNode({ kind, message, fix }, name) {
  const label = make("strong", name ? "name" : "warning", name || kind);
  const advice = fix && make("p", "", "Try: ", make("code", "", fix));
  return make("div", "finding stack", make("p", "", label, ": ", message), advice);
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

function figureNode(title, url, aspect, ...caption) {
  const image = Object.assign(make("img"), { src: url, alt: title });
  image.style.aspectRatio = Math.min(Math.max(aspect, 1 / 6), 6);
  return make("figure", "stack", make("h3", "", title), image, make("figcaption", "", caption));
}

function mapNode(map, preview) {
  const scale = make("div", "scale");
  scale.style.background = `linear-gradient(to right, ${data.heat.join()})`;
  const ends = make("div", "spread", make("span", "", "0"), make("span", "", `RMS ${map.peak}`));
  const warning = map.nonfinite && make("p", "bad", "red: NaN or infinity");
  const title = preview ? "Difference" : "Where the error lies";
  return figureNode(title, map.url, (preview ?? map).aspect, scale, ends, warning, map.axes);
}

function histogramNode({ counts, edges }) {
  const tallest = Math.max(...counts);
  const bars = counts.map((count, bin) =>
    chartBar((100 * count) / tallest, `${edges[bin]} to ${edges[bin + 1]}: ${counted(count)}`),
  );
  const middle = counts.length > 3 ? [edges[Math.round(counts.length / 2)]] : [];
  const marks = [edges[0], ...middle, edges.at(-1)];
  return titled(data.histogramTitle, chart(bars, [counted(tallest), "0"], marks));
}

function pictureNodes({ map, histogram, preview }) {
  const figures = (...nodes) => nodes.some(Boolean) && make("div", "figures", nodes);
  const spread = histogram && histogramNode(histogram);
  if (!preview) return [figures(map && mapNode(map), spread)];
  const golden = figureNode("Golden", preview.golden, preview.aspect);
  const test = figureNode("Test", preview.test, preview.aspect);
  return [figures(golden, test, map && mapNode(map, preview)), spread];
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
    listNode("Gates", detail.checks),
    listNode("Notes", detail.notes),
    ...pictureNodes(detail),
    ...detail.tables.map((table) => titled(table.title, new TableView(table).node)),
    metricsNode(detail.metrics),
  ].filter(Boolean);
}

function summaryCard() {
  const verdict = make("span", `verdict ${toneOf(data.verdict)}`, textOf(data.verdict));
  const heading = make("div", "line", verdict, make("h1", "", data.headline));
  const first = data.lone ? null : data.details?.[0];
  const cause = first?.findings[0] && findingNode(first.findings[0], nameOf(first.row));
  const findings = data.findings.filter(({ kind }) => !cause || kind !== "first_divergence");
  return make(
    "header",
    "card",
    make("div", "stack", heading, make("p", "faint", `${data.title}, on ${data.device}`)),
    findings.map((finding) => findingNode(finding)),
    cause,
    listNode("Gates", data.checks),
    !("tensors" in data.metrics) && metricsNode(data.metrics),
  );
}

function trendCard({ title, ticks, bars }, choose) {
  const nodes = bars.map(({ row, percent, value, fails: failing }) => {
    const bar = chartBar(percent, `${nameOf(row)}  ${value}`, failing ? "bad" : "");
    bar.dataset.row = row;
    if (row >= 0) bar.onclick = () => choose(row);
    return bar;
  });
  const named = bars.length <= 16 ? bars : [bars[0], bars.at(-1)];
  const names = named.map(({ row }) => nameOf(row));
  return make("section", "card trend", make("h2", "", title), chart(nodes, ticks, names));
}

function filterControls(view) {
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
  return make("div", "line", search, label, count);
}

function showItems(main) {
  const panel = make("section", "card detail");
  if (data.items.rows.length === 1) {
    panel.append(...detailNodes(0));
    main.append(panel);
    return;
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
  const view = new TableView(data.items, { onChoose: choose });
  if (data.trend) main.append(trendCard(data.trend, choose));
  main.append(make("div", "panes", make("section", "card items", filterControls(view), view.node), panel));
  show(data.details[0]?.row ?? 0);
}

function scoreCard(table) {
  const titles = table.columns.map((column) => column.title);
  const gaugeColumn = Math.max(titles.indexOf("accuracy"), titles.indexOf("rows"));
  const view = new TableView(table, { gaugeColumn });
  const controls = table.rows.length > 20 && !table.columns[0].numeric && filterControls(view);
  return make("section", "card", make("h2", "", table.title), controls, view.node);
}

function showPage(main) {
  main.replaceChildren(summaryCard());
  if (data.items) showItems(main);
  if (data.tables.length > 0) main.append(make("div", "panes", data.tables.map(scoreCard)));
  const remarks = [listNode("Assumed", data.assumed), listNode("Skipped", data.skipped)];
  if (remarks.some(Boolean)) main.append(make("footer", "card", remarks));
}

showPage(document.querySelector("main"));
