/** The data gives places on an axis in thousandths. */
const percent = (thousandths) => `${thousandths / 10}%`;

function placed(node, side, thousandths) {
  node.style[side] = percent(thousandths);
  return node;
}

function barNode({ at, text, tone, limit, baseline, row }, onChoose) {
  const fill = make("i");
  fill.style.height = at > 0 ? `max(1px, ${percent(at)})` : "0";
  const lines = [
    baseline !== undefined && placed(make("b", "baseline"), "bottom", baseline),
    limit !== undefined && placed(make("b", "limit"), "bottom", limit),
  ];
  const bar = Object.assign(make("div", `bar ${tone ?? ""}`, fill, lines), { title: text });
  if (row >= 0) {
    bar.dataset.row = row;
    bar.onclick = () => onChoose(row);
  }
  return bar;
}

/** Keeps each label inside the axis, and hides one that would touch the label before it. */
function fitMarks(axis) {
  const whole = axis.getBoundingClientRect();
  let free = -Infinity;
  for (const mark of axis.children) {
    mark.hidden = false;
    const tick = mark.getBoundingClientRect().left;
    const { width } = mark.firstChild.getBoundingClientRect();
    const left = Math.max(Math.min(tick - width / 2, whole.right - width), whole.left - 12);
    mark.firstChild.style.left = `${left - tick}px`;
    mark.hidden = left < free;
    if (!mark.hidden) free = left + width + 10;
  }
}

function chartKey({ bars, limitName }) {
  const entry = (className, name) => make("span", "", make("b", className), name);
  const entries = [
    bars.some(({ tone }) => tone === "bad") && entry("fails", "fails"),
    bars.some(({ tone }) => tone === "warning") && entry("follows", "follows"),
    limitName && entry("limit", limitName),
    bars.some(({ baseline }) => baseline !== undefined) && entry("baseline", "baseline"),
  ];
  return make("div", "line key faint", entries);
}

function chartNode(chart, onChoose) {
  const { levels, marks, bars, uprightLimit } = chart;
  const plot = make(
    "div",
    "plot",
    levels.map(([at, label]) => placed(make("div", "level", make("span", "", label)), "bottom", at)),
    bars.map((bar) => barNode(bar, onChoose)),
    uprightLimit !== undefined && placed(make("b", "limit upright"), "left", uprightLimit),
  );
  const axis = make(
    "div",
    "marks",
    marks.map(([at, label]) => placed(make("div", "", make("span", "", label)), "left", at)),
  );
  onWidthChange(axis, () => fitMarks(axis));
  const heading = make("div", "line spread", make("h3", "", chart.title), chartKey(chart));
  const node = make("figure", "stack", heading, make("div", "chart", plot, axis));
  const longest = Math.max(...levels.map(([, label]) => label.length));
  node.style.setProperty("--levels", `${longest * 7 + 10}px`);
  return node;
}

function mapLegend({ colours, ends, nonfinite, axes }) {
  const scale = make("div", "scale");
  scale.style.background = `linear-gradient(to right, ${colours})`;
  const labels = make("div", "spread", ends.map((end) => make("span", "", end)));
  return [scale, labels, nonfinite && make("p", "bad", "red: NaN or infinity"), axes];
}

/** A map with a column under each bar of a chart. */
function stripNode(map, bars, onChoose) {
  const image = Object.assign(make("img"), { src: map.url, alt: map.title });
  image.onclick = ({ offsetX }) => {
    const row = bars[Math.floor((offsetX / image.clientWidth) * bars.length)]?.row;
    if (row >= 0) onChoose(row);
  };
  const [scale, , warning, axes] = mapLegend(map);
  const key = make("div", "line key faint", axes, warning, make("span", "", map.ends[0], scale, map.ends[1]));
  const heading = make("div", "line spread", make("h3", "", map.title), key);
  return make("div", "stack strip", heading, make("div", "chart", image));
}
