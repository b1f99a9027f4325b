/* Makes the flame graph of plots/export/flame.c interactive.
 *
 * `data` is from lp_flame_data, or null if the frames are in `svg` already. Text takes the element's
 * CSS `color`. Each of the `options` may be missing:
 *
 *   toolbar          an HTML element for the controls, which are otherwise drawn in the graph
 *   zoom, search     the number of the frame, and the text, to start with
 *   onZoom(number, name)
 *   onSearch(text, matches)   with the {name, percent} of each function found, the heaviest first */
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
    const frame = {element, start, weight, name, details, y, depth: path.length,
                   caller: path[path.length - 1], callees: []};
    if (frame.caller) frame.caller.callees.push(frame);
    path.push(frame);
    return frame;
  });
  const all = frames[0];
  if (!all) return;
  const find = flameFinder(frames, svg.querySelector("metadata"));

  const top = svg.querySelector("g");
  const lines = [50, 65].map(y => add(top, SVG, "text", {y, class: "status", fill: "currentColor"}));
  set(lines[0], {"font-weight": "bold"});
  const ring = add(top, SVG, "rect", {fill: "none", stroke: "currentColor", "stroke-width": 2,
                                      "pointer-events": "none"});
  const marks = add(top, SVG, "g", {class: "marks", fill: "none", stroke: "currentColor",
                                    "stroke-width": 1.5, "pointer-events": "none"});

  function addToolbar() {
    const corner = add(top, SVG, "svg", {x: "100%", overflow: "visible"});
    const holder = add(corner, SVG, "foreignObject", {x: -500, y: 8, width: 500, height: 32});
    const toolbar = add(holder, HTML, "div", {});
    toolbar.style.cssText = "display:flex;gap:8px;justify-content:end;align-items:center;padding:2px";
    return toolbar;
  }

  const bar = options.toolbar || addToolbar();
  const input = add(bar, HTML, "input", {type: "search", placeholder: "Search frames",
                                         "aria-label": "Search the flame graph"});
  const button = add(bar, HTML, "button", {type: "button"});
  button.textContent = "Reset zoom";
  const matched = add(bar, HTML, "output", {});
  let current = all, found = find("");

  function hint() {
    if (found.matches.length === 0)
      return "Click to zoom. Arrow keys move, Enter zooms, Escape resets, / searches.";
    const names = found.matches.slice(0, 4)
      .map(({name, percent}) => `${name.slice(0, 40)} ${percent.toFixed(1)}%`).join(", ");
    return found.holders.size ? `Dashed frames hold matches that are not drawn. ${names}` : names;
  }

  /* An outline shows even a match that is narrower than a pixel. */
  function markMatches() {
    marks.replaceChildren();
    for (const frame of new Set([...found.frames, ...found.holders])) {
      if (!frame.shown) continue;
      const mark = add(marks, SVG, "rect", found.frames.has(frame) ? {} : {"stroke-dasharray": 3});
      for (const name of ["x", "y", "width", "height"])
        mark.setAttribute(name, frame.element.getAttribute(name));
    }
  }

  function describe(frame) {
    lines[0].textContent = frame ? frame.name : "";
    lines[1].textContent = frame ? frame.details : hint();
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
    markMatches();
    select(to);
    describe(to === all ? null : to);
  }

  function search(text) {
    const isSearching = text.trim() !== "";
    found = find(text);
    for (const frame of frames)
      set(frame.element, {opacity: !isSearching || found.frames.has(frame) ? 1 : 0.35});
    markMatches();
    describe(null);

    const share = `${found.percent.toFixed(1)}%${found.isExact ? "" : " or more"}`;
    matched.textContent = isSearching ? `${share} match` : "";
    if (options.onSearch) options.onSearch(text, found.matches);
  }

  function activate(frame) {
    zoom(frame);
    if (options.onZoom) options.onZoom(frames.indexOf(frame), frame.name);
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
      Escape: () => { activate(all); go(all); },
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
  button.addEventListener("click", () => activate(all));
  input.value = options.search || "";
  search(input.value);
  zoom(frames[options.zoom] || all);
}

/* Returns the function that searches the drawn `frames`, and also the calls that are not drawn,
 * which `metadata` lists as plots/export/flame_index.h describes. It gives {percent, isExact,
 * matches, frames, holders}: the last two are the frames that match, and those that hide a match. */
function flameFinder(frames, metadata) {
  const index = metadata ? JSON.parse(metadata.textContent)
    : {names: [], totals: [], hidden: [], hasAllNames: true, hasAllCalls: true};
  const percentOf = weight => 100 * weight / frames[0].weight;

  /* Each call is followed by its callees. */
  const after = frames.map(frame => [frame]);
  for (const [drawn, depth, name, weight] of index.hidden)
    after[drawn].push({depth, weight, name: index.names[name] || ""});
  const calls = after.flat().slice(1);

  return text => {
    const wanted = text.trim().toLowerCase();
    const matches = name => wanted !== "" && name.toLowerCase().includes(wanted);
    const found = {frames: new Set(), holders: new Set()};
    const totals = new Map(), path = [frames[0]];
    let weight = 0;

    /* A match within a match counts once. */
    for (const call of calls) {
      path.length = Math.min(path.length, call.depth);
      call.matches = matches(call.name);
      if (call.matches) {
        if (!path.some(caller => caller.matches)) weight += call.weight;
        if (!path.some(caller => caller.matches && caller.name === call.name))
          totals.set(call.name, (totals.get(call.name) || 0) + call.weight);
        if (call.element) found.frames.add(call);
        else found.holders.add(path.findLast(caller => caller.element));
      }
      path.push(call);
    }

    index.names.forEach((name, i) => {
      if (matches(name)) totals.set(name, index.totals[i]);
    });
    found.matches = Array.from(totals, ([name, total]) => ({name, percent: percentOf(total)}))
      .sort((a, b) => b.percent - a.percent);
    found.percent = Math.max(percentOf(weight), found.matches.length && found.matches[0].percent);
    found.isExact = index.hasAllNames && (index.hasAllCalls || totals.size <= 1);
    return found;
  };
}
