// The pictures of index.html.
const CHART_WIDTH = 1200, LABEL_WIDTH = 210, LABEL_LETTERS = 26, MOST_TICKS = 16;

const clipped = text => text.length > LABEL_LETTERS ? `${text.slice(0, LABEL_LETTERS - 1)}…` : text;
const rowLabel = (text, y) => svg("text", {x: LABEL_WIDTH - 10, y, class: "label"},
                                  svg("title", {}, text), clipped(text));

function heatMap({labels, places}) {
    const height = 24, width = (CHART_WIDTH - LABEL_WIDTH) / places.length;
    // The rest of compute is a sum of many functions, which would leave the others pale.
    const scales = ({function: name, activity}) =>
        name !== null || activity !== "compute" || labels.length === 1;
    const most = Math.max(...places.flatMap(
        place => place.seconds.filter((_, y) => scales(labels[y]))));
    const names = labels.map(label => label.function ??
        (label.activity === "compute" ? "[other compute]" : `[${ACTIVITIES[label.activity]}]`));
    const gap = width > 8 ? 1 : 0;
    const cells = names.map((name, y) => places.map((place, x) => svg("rect", {
        x: LABEL_WIDTH + x * width, y: y * height, width: width - gap, height: height - 1,
        style: `fill: ${place.seconds[y] === null ? "none" : heat(place.seconds[y] / (most || 1))}`,
        ...tipped(`${name}\nrank ${place.ranks[y]}: ${seconds(place.seconds[y])}` +
                  (place.last > place.first ? `, the most of ${place.first}–${place.last}` : "")),
    })));
    const bottom = names.length * height + 16, step = Math.ceil(places.length / MOST_TICKS);
    const chart = svg("svg", {viewBox: `0 0 ${CHART_WIDTH} ${bottom + 6}`, class: "chart"}, cells,
        names.map((name, y) => rowLabel(name, (y + 0.65) * height)), rowLabel("rank", bottom),
        places.map((place, x) => x % step === 0 && svg(
            "text", {x: LABEL_WIDTH + (x + 0.5) * width, y: bottom, class: "tick"}, place.first)));
    return [
        html("div", {class: "tools"}, note("CPU time by rank and function"),
             scale("0", `${seconds(most)} or more`)),
        navigable(chart, cells, "Heat map of ranks"),
        places[0].last > places[0].first &&
            note("A cell is the largest time among neighbouring ranks; rank_functions.csv has all."),
    ];
}

function coreMap(table) {
    const rows = rowsOf(table), cells = [];
    const most = Math.max(...rows.map(row => row.percent ?? 0));
    const levels = [["host", ""], ["package", "package "], ["numa", "NUMA node "], ["l3", "L3 "],
                    ["core", null]];

    function cpu(row) {
        const part = most ? row.percent / most : 0;
        const text = `CPU ${row.cpu ?? DASH}, core ${row.core ?? DASH}\n${percent(row.percent)} of ` +
                     `${recording.event}\nIPC ${figure(row.ipc, 2)}`;
        const cell = html("div", {class: part > 0.6 ? "cpu bright" : "cpu",
                                  style: `background: ${heat(part)}`, ...tipped(text)},
                          row.cpu ?? DASH, rows.length <= 128 && html("b", {}, percent(row.percent)));
        cells.at(-1).push(cell);
        return cell;
    }

    function boxes(within, depth) {
        if (depth === levels.length)
            return within.map(cpu);
        const [key, prefix] = levels[depth];
        return [...groupBy(within, key)].map(([name, group]) => {
            if (depth === 0)
                cells.push([]);
            return name === null ? boxes(group, depth + 1) : html("div", {class: `box ${key}`},
                prefix !== null && html("small", {}, prefix + name),
                html("div", {}, boxes(group, depth + 1)));
        });
    }

    return [
        html("div", {class: "tools"}, note(`Each sampled CPU's share of ${recording.event}`),
             scale("0", percent(most))),
        navigable(html("div", {class: "machine"}, boxes(rows, 0)), cells, "Map of the CPUs"),
        cutNote(table, "cores"),
    ];
}

function flameGraph(data) {
    const chart = svg("svg"), source = note();
    const onZoom = name => {
        const row = rowsOf(recording.functions).find(each => each.function === name);
        source.replaceChildren(row && listingOf(row) ? sourceLink(`Source of ${name}`, row) : "");
    };
    drawFlame(chart, data, {onZoom});
    return [html("div", {class: "scroll flame"}, chart), source,
            note("Callers are above their callees. At most the 2,000 heaviest calls are drawn.")];
}

// Round numbers from `from` to `to`.
function ticks(from, to, most = 10) {
    const rough = (to - from) / most, power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(factor => factor * power >= rough) * power;
    const first = Math.ceil(from / step);
    return Array.from({length: Math.floor(to / step) - first + 1},
                      (_, i) => Number(((first + i) * step).toPrecision(10)));
}

function timelineChart({lanes, activities, steps, from, to, delay, paused, inSeconds, joined}) {
    const numbers = Object.keys(lanes).map(Number);
    const left = Math.max(130, 20 + 7.5 * Math.max(...numbers.map(lane => lanes[lane].length)));
    const height = Math.max(20, Math.min(96, 320 / numbers.length)), room = height - 4;
    const bottom = numbers.length * height, end = Math.max(to, steps.at(-1).to);
    const x = time => left + (CHART_WIDTH - left - 20) * Math.max(time - from, 0) / (end - from);
    const bars = steps.flatMap(step => step.bars.map(([lane, amounts, ipc, gc]) => ({
        step, lane, ipc, gc,
        rates: amounts.map((amount, i) => inSeconds || activities[i] !== "blocked"
                                          ? amount / (step.to - step.from) : 0),
    })));
    const sum = rates => rates.reduce((a, b) => a + b);
    const full = inSeconds ? 1 : Math.max(...bars.map(bar => sum(bar.rates)));
    // A rank may have several threads. Noise in a few short steps must not shrink all the others.
    const sums = bars.map(bar => sum(bar.rates)).sort((a, b) => a - b);
    const top = inSeconds ? Math.max(1, Math.round(sums[Math.floor(0.98 * sums.length)])) : full;
    // Pauses are dated by their middle, so one that is longer than its step spreads to both sides.
    function pauseBar({step, lane, gc}) {
        const base = numbers.indexOf(lane) * height + room;
        const length = step.to - step.from, spread = Math.max(gc - length, 0) / 2;
        const start = x(step.from - spread), tall = Math.max(2, room * Math.min(gc / length, 1));
        return svg("rect", {class: "bar gc", x: start, y: base - tall, height: tall,
                            width: x(Math.min(step.to + spread, end)) - start});
    }
    const cells = numbers.map(() => []);
    for (const {step, lane, ipc, gc, rates} of bars) {
        const row = numbers.indexOf(lane), width = x(step.to) - x(step.from);
        const unit = room / Math.max(top, sum(rates));
        const text = [
            `${lanes[lane]}, ${seconds(step.from)} to ${seconds(step.to)}`,
            ...rates.map((rate, i) => rate > 0 && `${ACTIVITIES[activities[i]]}: ` + (inSeconds
                ? `${figure(100 * rate)}% of the time`
                : `${percent(rate * (step.to - step.from))} of ${recording.event}`)),
            gc > 0 && `${ACTIVITIES.gc}: ${amount(gc * 1e9, "ns")}`,
            ipc && `IPC ${figure(ipc, 2)}`,
        ].filter(Boolean).join("\n");
        let y = row * height + room;
        cells[row].push(svg("g", tipped(text), rates.map((rate, i) => rate > 0 && svg("rect", {
            class: `bar ${activities[i]}`, x: x(step.from), width, y: y -= rate * unit,
            height: rate * unit}))));
    }
    const chart = svg("svg", {viewBox: `0 0 ${CHART_WIDTH} ${bottom + 20}`, class: "chart"},
        numbers.map((lane, row) => [
            svg("rect", {class: "lane", x: left, y: row * height, width: x(end) - left, height: room}),
            svg("text", {class: "label", x: left - 10, y: row * height + room / 2 + 4}, lanes[lane]),
        ]), cells, bars.filter(bar => bar.gc > 0).map(pauseBar),
        ticks(from, end).map(time => svg("text", {class: "tick", x: x(time), y: bottom + 14},
                                         `${time} s`)));
    return [
        html("div", {class: "tools"},
             note(inSeconds ? `A full lane is ${top === 1 ? "one CPU" : `${top} CPUs`} or more`
                            : `The rate of ${recording.event}`),
             html("ul", {class: "legend"}, activities.map((name, i) =>
                  bars.some(bar => bar.rates[i] > 0) &&
                  html("li", {}, html("i", {class: name}), ACTIVITIES[name])),
                  bars.some(bar => bar.gc > 0) &&
                  html("li", {}, html("i", {class: "gc"}), ACTIVITIES.gc))),
        navigable(chart, cells, "Timeline"),
        delay > from && note(`Nothing was measured before ${seconds(delay)}.`),
        paused && note("Measuring was paused at times, so a gap need not be idle."),
        joined && note("Neighbouring steps are joined; timeline.csv has each."),
    ];
}
