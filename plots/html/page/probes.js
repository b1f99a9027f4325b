// What the probes add: a table for each topic, and the size of the heap over time.
const MOST_NAMED_CURVES = 5;

function topicView({name, values, table}) {
    if (!table)
        return null;

    const hasLines = table.columns.some(column => column.name === "line");
    const columns = table.columns.map(column => ({...column, ...values[column.name]}));
    return tableView({id: name, table: {...table, columns}, rest: `${name}.csv`,
                      lead: hasLines ? "file" : table.columns[0].name, ranking: Object.keys(values)[0]});
}

function heapView({table, from, to}) {
    const readings = rowsOf(table).filter(row => row.heap_bytes !== null);
    const peak = largest(readings.map(row => row.heap_bytes));
    if (!peak || to <= from)
        return null;

    const left = 80, right = chartWidth() - 24, top = 10, bottom = 190;
    const xOf = time => left + (right - left) * (time - from) / (to - from);
    const yOf = bytes => bottom - (bottom - top) * bytes / peak;
    const middleOf = row => xOf(row.time + row.seconds / 2);

    const series = [...groupBy(readings, "rank")];
    const isNamed = series.length > 1 && series.length <= MOST_NAMED_CURVES;
    const colourOf = i => isNamed ? `series-${i}` : "compute";

    function point(row, colour) {
        const whose = row.rank === null ? "" : `rank ${row.rank}, `;
        return tipped(svg("circle", {class: `point ${colour}`, cx: middleOf(row), cy: yOf(row.heap_bytes), r: 2}),
                      `${whose}${seconds(row.time)} to ${seconds(row.time + row.seconds)}\n` +
                      amount(row.heap_bytes, "bytes"));
    }

    const unit = 1024 ** Math.max(0, Math.floor(Math.log2(peak / 2) / 10));
    const levels = ticks(0, peak / unit, 5).map(level => level * unit);
    const points = series.map(([, rows], i) => rows.map(row => point(row, colourOf(i))));
    const chart = canvas(chartWidth(), bottom + 22,
        levels.map(bytes => [svg("line", {class: "grid", x1: left, x2: right, y1: yOf(bytes), y2: yOf(bytes)}),
                             rowLabel(amount(bytes, "bytes"), left, yOf(bytes) + 4)]),
        timeAxis(from, to, xOf, bottom + 16),
        series.map(([, rows], i) => svg("polyline", {class: `curve ${colourOf(i)}`,
            points: rows.map(row => `${middleOf(row)},${yOf(row.heap_bytes)}`).join(" ")})),
        points);
    return [
        html("div", {class: "tools"},
             note(`The most that one process held in each step; the peak is ${amount(peak, "bytes")}`),
             isNamed && legend(series.map(([rank], i) => [colourOf(i), `rank ${rank}`]))),
        navigable(chart, points, "Heap size over time"),
        table.total > table.rows.length && note("The page holds only the first steps; heap_size.csv has all."),
    ];
}
