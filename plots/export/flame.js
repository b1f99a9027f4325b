/* Makes the flame graph of plots/export/flame.c interactive.
 *
 * `data` is from lp_flame_data, or null if the frames are in `svg` already. `options.onZoom(name)`
 * is told of each zoom. Text takes the element's CSS `color`. Returns {search(text), reset()}. */
function drawFlame(svg, data, options = {}) {
  const SVG = "http://www.w3.org/2000/svg", HTML = "http://www.w3.org/1999/xhtml";
  const LEAST_LABELLED_PERCENT = 2;
  const set = (element, attributes) => {
    for (const name in attributes) element.setAttribute(name, attributes[name]);
    return element;
  };
  const add = (parent, space, tag, attributes) =>
    parent.appendChild(set(document.createElementNS(space, tag), attributes));

  if (data) {
    svg.innerHTML = data.markup;
    svg.removeAttribute("viewBox");
    set(svg, {width: "100%", height: data.height});
  } else {
    const root = document.documentElement;
    Object.assign(root.style, {colorScheme: "light dark", color: "CanvasText"});
    root.querySelector(".paper").style.fill = "Canvas";
  }
  set(svg, {role: "group", "aria-label": "Flame graph"});

  const path = [];
  const frames = Array.from(svg.querySelectorAll(".frames > svg"), element => {
    const [start, weight] = element.dataset.span.split(" ").map(Number);
    const [name, details] = element.firstChild.textContent.split("\n");
    const y = Number(element.getAttribute("y"));
    while (path.length && path[path.length - 1].y >= y) path.pop();
    const frame = {element, start, weight, name, details, y, caller: path[path.length - 1],
                   callees: []};
    if (frame.caller) frame.caller.callees.push(frame);
    path.push(frame);
    return frame;
  });
  const all = frames[0];
  if (!all) return {search() {}, reset() {}};

  const top = svg.querySelector("g");
  const lines = [50, 65].map(y => add(top, SVG, "text", {y, fill: "currentColor"}));
  set(lines[0], {"font-weight": "bold"});
  const ring = add(top, SVG, "rect", {fill: "none", stroke: "currentColor", "stroke-width": 2,
                                      "pointer-events": "none"});
  const corner = add(top, SVG, "svg", {x: "100%", overflow: "visible"});
  const bar = add(add(corner, SVG, "foreignObject", {x: -400, y: 8, width: 400, height: 32}),
                  HTML, "div", {});
  bar.style.cssText = "display:flex;gap:8px;justify-content:end;align-items:center;padding:2px";
  const matched = add(bar, HTML, "output", {});
  const input = add(bar, HTML, "input", {type: "search", placeholder: "Search frames",
                                         "aria-label": "Search the flame graph"});
  const button = add(bar, HTML, "button", {type: "button"});
  button.textContent = "Reset zoom";
  let current = all;

  function describe(frame) {
    lines[0].textContent = frame ? frame.name : "";
    lines[1].textContent = frame ? frame.details
      : "Click to zoom. Arrow keys move, Enter zooms, Escape resets, / searches.";
    set(ring, {display: frame ? "inline" : "none"});
    for (const name of frame ? ["x", "y", "width", "height"] : [])
      ring.setAttribute(name, frame.element.getAttribute(name));
  }

  /* The graph is one stop of the Tab key. */
  function select(frame) {
    set(current.element, {tabindex: -1});
    set((current = frame).element, {tabindex: 0});
  }

  function zoom(to) {
    for (const frame of frames) {
      const from = Math.max(frame.start - to.start, 0);
      const until = Math.min(frame.start + frame.weight - to.start, to.weight);
      const width = 100 * Math.max(until - from, 0) / to.weight;
      frame.shown = width > 0;
      set(frame.element, {x: `${100 * from / to.weight}%`, width: `${width}%`,
                          display: frame.shown ? "inline" : "none"});
      set(frame.element.lastChild, {opacity: Number(width >= LEAST_LABELLED_PERCENT)});
    }
    button.disabled = to === all;
    select(to);
    describe(to === all ? null : to);
  }

  /* A match within a match counts once. */
  function search(text) {
    const wanted = text.trim().toLowerCase();
    let weight = 0;
    for (const frame of frames) {
      const matches = frame !== all && frame.name.toLowerCase().includes(wanted);
      const within = frame !== all && frame.caller.covered;
      frame.covered = matches || within;
      if (matches && !within) weight += frame.weight;
      set(frame.element, {opacity: matches || !wanted ? 1 : 0.45});
    }
    matched.textContent = wanted ? `${(100 * weight / all.weight).toFixed(1)}% match` : "";
  }

  function activate(frame) {
    zoom(frame);
    if (options.onZoom) options.onZoom(frame.name);
  }

  function press(frame, event) {
    const row = frames.filter(other => other.shown && other.y === frame.y)
      .sort((a, b) => a.start - b.start);
    const go = to => to && to.element.focus();
    const action = {
      ArrowUp: () => go(frame.caller),
      ArrowDown: () => go(frame.callees.find(callee => callee.shown)),
      ArrowLeft: () => go(row[row.indexOf(frame) - 1]),
      ArrowRight: () => go(row[row.indexOf(frame) + 1]),
      Enter: () => activate(frame),
      " ": () => activate(frame),
      Escape: () => { zoom(all); go(all); },
      "/": () => input.focus(),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  for (const frame of frames) {
    const element = set(frame.element, {role: "button", tabindex: -1, cursor: "pointer"});
    element.style.outline = "none";
    element.addEventListener("click", () => activate(frame));
    element.addEventListener("keydown", event => press(frame, event));
    element.addEventListener("mouseenter", () => describe(frame));
    element.addEventListener("mouseleave", () =>
      describe(document.activeElement === current.element ? current : null));
    element.addEventListener("focus", () => { select(frame); describe(frame); });
    element.addEventListener("blur", () => describe(null));
  }
  input.addEventListener("input", () => search(input.value));
  button.addEventListener("click", () => zoom(all));
  zoom(all);
  return {search: text => search(input.value = text), reset: () => zoom(all)};
}
