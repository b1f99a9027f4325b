// The pictures of a job's ranks: their time by function, and their messages to each other.
const HEAT_ROW = 24, RANK_TICK_DISTANCE = 44, MOST_MATRIX_SIDE = 520, MOST_MATRIX_CELL = 56;

function heatLabel(label) {
    if (label.function)
        return shortName(label.function);
    return label.activity === "compute" ? "[other compute]" : `[${ACTIVITY_NAMES[label.activity]}]`;
}

function heatMap({labels, places}) {
    const names = labels.map(heatLabel), left = labelWidth(names);
    const width = (chartWidth() - left) / places.length, gap = width > 8 ? 1 : 0;

    // The rest of compute is a sum of many functions, which would leave the others pale.
    const setsScale = label => label.function !== null || label.activity !== "compute" || labels.length === 1;
    const most = largest(places.flatMap(place => place.seconds.filter((_, y) => setsScale(labels[y]))));

    function cell(place, x, y) {
        const time = place.seconds[y], rank = `rank ${place.ranks[y]}`;
        const rect = svg("rect", {
            x: left + x * width, y: y * HEAT_ROW, width: width - gap, height: HEAT_ROW - 1,
            style: `fill: ${time === null ? "none" : shade(time / (most || 1))}`});
        const among = place.last > place.first ? `, the most of ${place.first}–${place.last}` : "";
        return leadingTo(tipped(rect, `${names[y]}\n${rank}: ${seconds(time)}${among}`),
                         choiceNamed(rank) && choosing(rank));
    }

    const cells = names.map((_, y) => places.map((place, x) => cell(place, x, y)));
    const bottom = names.length * HEAT_ROW + 16, every = Math.ceil(RANK_TICK_DISTANCE / width);
    const chart = canvas(chartWidth(), bottom + 6, cells,
        names.map((name, y) => rowLabel(name, left, (y + 0.65) * HEAT_ROW)),
        rowLabel("rank", left, bottom),
        places.map((place, x) => x % every === 0 &&
            svg("text", {x: left + (x + 0.5) * width, y: bottom, class: "tick"}, place.first)));
    return [
        html("div", {class: "tools"}, note("CPU time by rank and function"),
             scale("0", `${seconds(most)} or more`)),
        navigable(chart, cells, "Heat map of ranks"),
        places[0].last > places[0].first &&
            note("A cell is the largest time among neighbouring ranks; rank_functions.csv has all."),
    ];
}

function matrixView({size, ranksEach, cells: sent}) {
    const left = 64, top = 40;
    const side = Math.min(chartWidth() - left - 12, MOST_MATRIX_SIDE, size * MOST_MATRIX_CELL);
    const pitch = side / size, gap = pitch > 8 ? 1 : 0;
    const most = largest(sent.map(([, , bytes]) => bytes));
    const ranksAt = i => ranksEach > 1 ? `the ${ranksEach} ranks from ${i * ranksEach}` : `rank ${i}`;

    // Even the least traffic must differ from none.
    const cells = Array.from({length: size}, () => []);
    for (const [row, column, bytes, messages] of sent) {
        const rect = svg("rect", {x: left + column * pitch, y: top + row * pitch,
                                  width: pitch - gap, height: pitch - gap,
                                  style: `fill: ${shade(0.15 + 0.85 * bytes / (most || 1))}`});
        tipped(rect, `${ranksAt(row)} to ${ranksAt(column)}\n` +
                     `${amount(bytes, "bytes")} in ${counted(messages, "message")}`);
        cells[row].push(leadingTo(rect, choiceNamed(ranksAt(row)) && choosing(ranksAt(row))));
    }

    const every = Math.ceil(RANK_TICK_DISTANCE / pitch);
    const numbers = cells.map((_, i) => i % every === 0 && [
        svg("text", {class: "tick", x: left + (i + 0.5) * pitch, y: top - 6}, i * ranksEach),
        svg("text", {class: "label", x: left - 6, y: top + (i + 0.5) * pitch + 4}, i * ranksEach)]);
    const chart = canvas(left + side + 12, top + side + 4,
        svg("rect", {class: "lane", x: left, y: top, width: side, height: side}), cells, numbers,
        svg("text", {class: "tick", x: left + side / 2, y: 12}, "receiving rank"),
        svg("text", {class: "tick", transform: `translate(12 ${top + side / 2}) rotate(-90)`}, "sending rank"));
    return [
        html("div", {class: "tools"}, note("The bytes sent from rank to rank, without collective calls"),
             scale("0", amount(most, "bytes"))),
        navigable(chart, cells, "Communication matrix"),
        ranksEach > 1 && note(`A cell adds up ${ranksEach} senders and as many receivers; see mpi_matrix.csv.`),
    ];
}
