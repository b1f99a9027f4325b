// What the charts share. They are drawn for the width that they get, so their text is never scaled.
const PAPER_WIDTH = 680, LEAST_CHART_WIDTH = 280, LETTER_WIDTH = 7.3, TICK_DISTANCE = 70;

const chartWidth = () => medium.isPaper ? PAPER_WIDTH : medium.width;

const canvas = (width, height, ...content) => svg("svg", {width, height, class: "chart"}, content);

// The room for these labels at the left of a chart.
const labelWidth = labels =>
    Math.min(14 + LETTER_WIDTH * largest(labels.map(text => text.length)), 0.42 * chartWidth(), 280);

// It ends before `left`.
function rowLabel(text, left, y) {
    const room = Math.floor((left - 10) / LETTER_WIDTH);
    const shown = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    return tipped(svg("text", {x: left - 8, y, class: "label"}, shown), text);
}

// Round numbers from `from` to `to`.
function ticks(from, to, most) {
    const rough = (to - from) / most, power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(factor => factor * power >= rough) * power;
    const first = Math.ceil(from / step);
    return Array.from({length: Math.floor(to / step) - first + 1},
                      (_, i) => Number(((first + i) * step).toPrecision(10)));
}

function timeAxis(from, to, xOf, y) {
    const most = Math.max(2, Math.min(10, (xOf(to) - xOf(from)) / TICK_DISTANCE));
    return ticks(from, to, most).map(time => svg("text", {class: "tick", x: xOf(time), y}, `${time} s`));
}

// From 0 to 1.
const shade = part =>
    `color-mix(in oklab, var(--full) ${(100 * Math.min(part, 1)).toFixed(1)}%, var(--empty))`;

const scale = (low, high) => html("span", {class: "scale"}, low, html("i"), high);

// Of [class, text] pairs.
const legend = entries => html("ul", {class: "legend"}, entries.map(
    ([colour, text]) => html("li", {}, html("i", {class: colour}), text)));

const cellTargets = new WeakMap();

// A click on the cell of a chart, or Enter, then goes to that view.
function leadingTo(cell, changes) {
    if (changes) {
        cellTargets.set(cell, changes);
        cell.classList.add("leads");
        cell.addEventListener("click", () => go(changes));
    }
    return cell;
}

const ARROWS = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1]};

// Makes a chart one stop of the Tab key, within which the arrow keys move over `grid`, an array of
// rows of cells. The focus stays on the chart.
function navigable(chart, grid, label) {
    const rows = grid.filter(row => row.length > 0);
    const within = (index, list) => Math.max(0, Math.min(index, list.length - 1));
    let y = 0, x = 0, current = null;

    function move([down, right]) {
        if (current) {
            current.classList.remove("current");
            y = within(y + down, rows);
            x = within(x + right, rows[y]);
        }
        current = rows[y][x];
        current.classList.add("current");
        current.scrollIntoView({block: "nearest"});
        showTip(current);
    }

    function onkeydown(event) {
        const isPlain = !event.altKey && !event.metaKey && !event.ctrlKey;
        if (ARROWS[event.key] && isPlain && rows.length > 0) {
            event.preventDefault();
            move(ARROWS[event.key]);
        } else if (event.key === "Enter" && cellTargets.has(current)) {
            go(cellTargets.get(current));
        }
    }

    function onblur() {
        current?.classList.remove("current");
        current = null;
    }

    return fill(chart, {tabindex: 0, role: "group", onkeydown, onblur,
                        "aria-label": `${label}. The arrow keys read its cells.`});
}
