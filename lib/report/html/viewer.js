const MOST_ZOOM = 32;
const SIDE_BY_SIDE = -1;

/**
 * Pictures of one area, which zoom and move together. They stand side by side, or one at a time in
 * the same place, where flipping between them shows small differences best.
 * A frame is {title, url, caption}.
 */
class Viewer {
  constructor(frames, aspect, ...extraControls) {
    this.zoom = 1;
    /** The picture's point at the centre of its window, from 0 to 1. */
    this.centre = { x: 0.5, y: 0.5 };
    this.figures = frames.map((frame, index) => this.figure(frame, index));
    this.tabs = frames.map(({ title }, index) => button(title, () => this.show(index)));
    this.allTab = button("Side by side", () => this.show(SIDE_BY_SIDE));
    this.zoomLabel = button("", () => this.zoomBy(1 / MOST_ZOOM), "Show the whole picture");
    const zooming = [
      button("\u2212", () => this.zoomBy(1 / 2), "Zoom out"),
      this.zoomLabel,
      button("+", () => this.zoomBy(2), "Zoom in; or Ctrl and the wheel. Drag to move."),
    ];
    const tabs = frames.length > 1 && make("div", "group", this.allTab, this.tabs);
    const controls = make("div", "line", tabs, make("div", "group", zooming), extraControls);
    this.grid = make("div", "figures", this.figures);
    this.node = make("div", "stack viewer", controls, this.grid);
    this.node.style.setProperty("--aspect", Math.min(Math.max(aspect, 1 / 2), 3));
    this.show(SIDE_BY_SIDE);
    this.place();
  }

  figure({ title, url, caption }, index) {
    const image = Object.assign(make("img"), { src: url, alt: title, draggable: false });
    // Enlarged, a pixel should be a sharp square. Reduced that way, thin lines would vanish.
    image.onload = () => image.classList.toggle("reduced", image.clientWidth < image.naturalWidth);
    onWidthChange(image, image.onload);
    const pane = Object.assign(make("div", "window", image), { tabIndex: 0, title: "Click to flip" });
    const pointAt = ({ clientX, clientY }) => {
      const { left, top, width, height } = pane.getBoundingClientRect();
      return { x: (clientX - left) / width - 0.5, y: (clientY - top) / height - 0.5 };
    };
    let last = null;
    let travel = 0;
    pane.onpointerdown = (event) => {
      [last, travel] = [pointAt(event), 0];
      pane.setPointerCapture(event.pointerId);
    };
    pane.onpointermove = (event) => {
      if (!pane.hasPointerCapture(event.pointerId)) return;
      const point = pointAt(event);
      for (const axis of "xy") this.centre[axis] -= (point[axis] - last[axis]) / this.zoom;
      travel += Math.hypot(point.x - last.x, point.y - last.y);
      last = point;
      this.place();
    };
    pane.onclick = () => travel < 0.02 && this.flip(index);
    pane.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8, pointAt(event));
    };
    pane.onkeydown = (event) => {
      if (event.key === " " || event.key === "Enter") this.flip(index);
      else if (event.key === "+" || event.key === "-") this.zoomBy(event.key === "+" ? 2 : 1 / 2);
      else return;
      event.preventDefault();
    };
    return make("figure", "stack", make("h3", "", title), pane, make("figcaption", "", caption));
  }

  /** Shows a frame alone; or, if it is alone already, the other of the first two. */
  flip(index) {
    const other = index === 0 && this.figures.length > 1 ? 1 : 0;
    this.show(this.shown === SIDE_BY_SIDE ? index : other);
    this.figures[this.shown].querySelector(".window").focus({ preventScroll: true });
  }

  show(shown) {
    this.shown = shown;
    this.grid.classList.toggle("single", shown !== SIDE_BY_SIDE);
    this.allTab.setAttribute("aria-pressed", shown === SIDE_BY_SIDE);
    this.figures.forEach((figure, index) => {
      figure.hidden = shown !== SIDE_BY_SIDE && shown !== index;
      this.tabs[index].setAttribute("aria-pressed", shown === index);
    });
  }

  /** `fixed` is the point of the window that stays in place, measured from its centre. */
  zoomBy(factor, fixed = { x: 0, y: 0 }) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), MOST_ZOOM);
    for (const axis of "xy") this.centre[axis] += fixed[axis] * (1 / this.zoom - 1 / zoom);
    this.zoom = zoom;
    this.place();
  }

  place() {
    const margin = 0.5 / this.zoom;
    for (const axis of "xy") {
      this.centre[axis] = Math.min(Math.max(this.centre[axis], margin), 1 - margin);
      this.grid.style.setProperty(`--${axis}`, 0.5 - this.centre[axis] * this.zoom);
    }
    this.grid.style.setProperty("--zoom", this.zoom);
    this.grid.classList.toggle("zoomed", this.zoom > 1);
    this.zoomLabel.textContent = `${Number(this.zoom.toFixed(1))}\u00d7`;
  }
}
