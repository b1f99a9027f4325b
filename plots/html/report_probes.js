// What the probes add to index.html: a table for each topic, and the size of the heap over time.
function topicView({name, values, table}) {
    const has = key => table.columns.some(column => column.name === key);
    const lead = has("line") ? "file" : table.columns[0].name;
    const columns = table.columns.map(column => ({...column, ...values[column.name]}));
    return tableView(name, lead, {...table, columns}, Object.keys(values)[0]);
}

function heapChart({table, from, to}) {
    const readings = rowsOf(table).filter(row => row.heap_bytes !== null);
    const largest = readings.reduce((most, row) => Math.max(most, row.heap_bytes), 0);
    if (!largest || to <= from)
        return null;
    const left = 80, right = CHART_WIDTH - 20, top = 10, bottom = 190;
    const unit = 1024 ** Math.max(0, Math.floor(Math.log2(largest / 2) / 10));
    const x = time => left + (right - left) * (time - from) / (to - from);
    const y = bytes => bottom - (bottom - top) * bytes / largest;
    const middle = row => x(row.time + row.seconds / 2);
    const series = [...groupBy(readings, "rank")], named = series.length > 1 && series.length <= 5;
    const colour = i => named ? `c${i}` : "c0";
    const points = series.map(([rank, rows], i) => rows.map(row => svg("circle", {
        class: `point ${colour(i)}`, cx: middle(row), cy: y(row.heap_bytes), r: 2,
        ...tipped(`${rank === null ? "" : `rank ${rank}, `}${seconds(row.time)} to ` +
                  `${seconds(row.time + row.seconds)}\n${amount(row.heap_bytes, "bytes")}`)})));
    const chart = svg("svg", {viewBox: `0 0 ${CHART_WIDTH} ${bottom + 22}`, class: "chart"},
        ticks(0, largest / unit, 5).map(level => [
            svg("line", {class: "grid", x1: left, x2: right, y1: y(level * unit), y2: y(level * unit)}),
            svg("text", {class: "label", x: left - 10, y: y(level * unit) + 4},
                amount(level * unit, "bytes"))]),
        ticks(from, to).map(time => svg("text", {class: "tick", x: x(time), y: bottom + 16},
                                        `${time} s`)),
        series.map(([, rows], i) => svg("polyline", {class: `curve ${colour(i)}`,
            points: rows.map(row => `${middle(row)},${y(row.heap_bytes)}`).join(" ")})),
        points);
    return [
        html("div", {class: "tools"},
             note(`The most that one process held in each step; the peak is ${amount(largest, "bytes")}`),
             named && html("ul", {class: "legend"}, series.map(([rank], i) =>
                           html("li", {}, html("i", {class: colour(i)}), `rank ${rank}`)))),
        navigable(chart, points, "Heap size over time"),
        cutNote(table, "heap_size"),
    ];
}
