// The hottest loops under the ceilings of one core.
const ROOF_NAMES = ["L1", "L2", "L3", "memory"];
const MOST_ROOFLINE_LOOPS = 12, MOST_ROOFLINE_WIDTH = 760;

// The powers of ten around the values, and the place of a value between two pixels.
function logAxis(values, start, end) {
    const low = Math.floor(Math.log10(Math.min(...values) / 1.5));
    const high = Math.ceil(Math.log10(Math.max(...values) * 1.2));
    return {
        ticks: Array.from({length: high - low + 1}, (_, i) => Number(`1e${low + i}`)),
        at: value => start + (end - start) * (Math.log10(value) - low) / (high - low),
    };
}

function rooflineLoops() {
    const all = rowsOf(recording.loops);
    const moduleOf = row => all.find(each => each.loop === row.loop && each.function === row.function)?.module;
    return rowsOf(recording.roofline).filter(row => row.flops_per_byte > 0 && row.gflops_est > 0)
        .slice(0, MOST_ROOFLINE_LOOPS).map(row => placeOf({...row, module: moduleOf(row)}));
}

const loopFigures = loop => `${percent(loop.percent)}, ${figure(loop.gflops_est, 2)} GFLOP/s at ` +
                            `${figure(loop.flops_per_byte, 3)} FLOP a byte`;

function rooflineView() {
    const loops = rooflineLoops(), peak = recording.roofs?.peak;
    if (loops.length === 0 || !peak)
        return null;

    const roofs = recording.roofs.bandwidths.map((rate, level) => ({name: ROOF_NAMES[level], rate}))
        .filter(roof => roof.rate > 0);
    const width = Math.min(chartWidth(), MOST_ROOFLINE_WIDTH);
    const left = 56, right = width - 16, top = 10, bottom = 330;
    const x = logAxis([...loops.map(loop => loop.flops_per_byte), ...roofs.map(roof => peak / roof.rate)],
                      left, right);
    const y = logAxis([peak, ...loops.map(loop => loop.gflops_est),
                       ...roofs.map(roof => 1.5 * roof.rate * x.ticks[0])], bottom, top);

    const grid = [
        x.ticks.map(value => [svg("line", {class: "grid", x1: x.at(value), x2: x.at(value), y1: top, y2: bottom}),
                              svg("text", {class: "tick", x: x.at(value), y: bottom + 16}, value)]),
        y.ticks.map(value => [svg("line", {class: "grid", x1: left, x2: right, y1: y.at(value), y2: y.at(value)}),
                              svg("text", {class: "label", x: left - 6, y: y.at(value) + 4}, value)]),
    ];

    // Each name stands further along its slope than the last, so close roofs stay apart.
    function slope({name, rate}, i) {
        const [x1, y1, x2, y2] = [left, y.at(rate * x.ticks[0]), x.at(peak / rate), y.at(peak)];
        const along = 0.15 + 0.15 * i;
        return [svg("polyline", {class: "roof", points: `${x1},${y1} ${x2},${y2} ${right},${y2}`}),
                svg("text", {class: "tick halo", x: x1 + along * (x2 - x1), y: y1 + along * (y2 - y1) + 4}, name)];
    }

    function point(loop, i) {
        const [cx, cy] = [x.at(loop.flops_per_byte), y.at(loop.gflops_est)];
        const mark = svg("g", {class: "loop-mark"}, svg("circle", {cx, cy, r: 8 + Math.sqrt(loop.percent)}),
                         svg("text", {x: cx, y: cy + 4}, i + 1));
        return leadingTo(tipped(mark, `${baseName(loop.loop)} in ${loop.function}\n${loopFigures(loop)}`),
                         listingOf(loop) && functionAddress(loop));
    }

    const points = loops.map(point);
    const chart = canvas(width, bottom + 40, grid, roofs.map(slope), points,
        svg("text", {class: "tick", x: (left + right) / 2, y: bottom + 34}, "FLOP a byte"),
        svg("text", {class: "tick", transform: `translate(12 ${bottom / 2}) rotate(-90)`}, "GFLOP/s of one thread"));
    return [
        html("div", {class: "beside"}, navigable(chart, [points], "Roofline"),
             html("ol", {}, loops.map(loop => html("li", {}, sourceLink(baseName(loop.loop), loop),
                                                   html("span", {class: "note"}, ` ${loopFigures(loop)}`))))),
        note(`The ceilings of one core: ${figure(peak, 1)} GFLOP/s, and `,
             roofs.map(roof => `${figure(roof.rate, 1)} GB/s from ${roof.name}`).join(", "),
             ". A loop far below the roof of its data is held back by something else."),
    ];
}
