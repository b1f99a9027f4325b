// The dialog of one function: its callers and callees, and its annotated source.
const dialog = document.getElementById("source");

// More figures than these would crowd out the source, and are shown on request.
const FIRST_FIGURES = 4, FIRST_NARROW_FIGURES = 1, NARROW_WINDOW = 700;

const TOPIC_VALUES = Object.assign({}, ...recording.topics.map(topic => topic.values));

// The columns beside the source. Each has valueOf(row), and the one that shades the lines is first.
function marginOf(listing, by) {
    const all = listing.margin.map((column, i) => (
        {...column, ...TOPIC_VALUES[column.name], valueOf: row => row.values?.[i]}));

    if (chosen()) {
        const lines = groupBy(rowsOf(shownCode().lines).filter(
            row => isSameFunction(row, listing) && row.file === listing.file), "line");
        const valueOf = row => !row.isLoop && lines.has(row.line)
            ? sum(lines.get(row.line).map(each => each.percent)) : undefined;
        all.unshift({name: "chosen", label: `share of ${chosen().name}`, share: true, valueOf,
                     meaning: `Its part of the ${recording.event} of ${chosen().name}, for the ` +
                              "hottest lines. The other columns are of the whole run."});
    }

    const lead = [by, "chosen", "percent_inclusive", "percent"]
        .map(wanted => all.find(column => column.name === wanted)).find(Boolean);
    return [lead, ...all.filter(column => column !== lead)].filter(Boolean);
}

// Without the indentation that all lines share.
function listingRows(listing) {
    const rows = listing.rows.map(([line, text, values, depth, isLoop, remarks = []]) => (
        {line, text, values, depth, isLoop, remarks}));
    const written = rows.filter(row => !row.isLoop && row.text?.trim());
    const indent = Math.min(...written.map(row => row.text.search(/\S/)));
    for (const row of written)
        row.text = row.text.slice(indent);
    return rows;
}

function marginCell(column, row) {
    const value = column.valueOf(row);
    const cell = html("td", {}, value !== undefined && cellText(column, value));
    return tipped(cell, value === null && `No ${titleOf(column)}: ${whyDash(column)}.`);
}

function sourceTable(listing, columns, wantedLine) {
    const rows = listingRows(listing);
    const heatOf = row => row.isLoop ? 0 : columns[0].valueOf(row) ?? 0;
    const most = largest(rows.map(heatOf)), deepest = largest(rows.map(row => row.depth));
    const wanted = rows.find(row => !row.isLoop && (wantedLine ? row.line === wantedLine
                                                               : heatOf(row) === most));
    const textCell = (nest, text) => html("td", {class: "text"}, html("div", {},
        html("span", {class: "nest"}, nest.padEnd(deepest + 1)), html("span", {}, text)));

    function lineRows(row) {
        const nest = "│".repeat(Math.max(row.depth - row.isLoop, 0)) + (row.isLoop ? "┌" : "");
        const number = row.line > 0 && link(row.line, {line: row.line}, {class: null, tabindex: -1});
        const own = html("tr", {class: classes(row.isLoop && "loop", row === wanted && "wanted"),
                                style: `--heat: ${most ? heatOf(row) / most : 0}`},
            columns.map(column => marginCell(column, row)),
            html("td", {class: "number"}, number),
            textCell(nest, row.text ?? (row.line ? "" : "(no line information)")));
        return [own, row.remarks.map(remark => html("tr", {class: "remark"},
            html("td", {colspan: columns.length + 1}), textCell("│".repeat(row.depth), remark)))];
    }

    const heads = [...columns, {name: "line"}].map(
        column => tipped(html("th", {}, html("div", {style: titleRoom(column)}, titleOf(column))), meaningOf(column)));
    return html("table", {class: "listing"},
                html("thead", {}, html("tr", {}, heads, html("th", {class: "name"}, "source"))),
                html("tbody", {}, rows.map(lineRows)));
}

function sourceView(listing, wantedLine, by) {
    const rows = listingRows(listing);
    const columns = marginOf(listing, by).filter(
        (column, i) => i === 0 || rows.some(row => isKnown(column.valueOf(row))));
    const room = innerWidth < NARROW_WINDOW ? FIRST_NARROW_FIGURES : FIRST_FIGURES;
    const holder = html("div", {class: "scroll", tabindex: 0},
                        sourceTable(listing, columns.slice(0, room), wantedLine));

    const wider = columns.length > room && button("All columns", () => {
        refill(holder, sourceTable(listing, columns, wantedLine)).focus();
        wider.remove();
    });
    const dashed = columns.filter(column => rows.some(row => column.valueOf(row) === null));
    return [holder, html("div", {class: "foot"}, note(
        listing.notes.map(text => `${text} `),
        dashNotes(dashed),
        listing.omitted > 0 &&
            `${figure(listing.omitted)} rows are left out; lastprof annotate shows the function. `,
        recording.skid && "In code that was not decoded, a sample stays a few instructions after its cause."),
        wider)];
}

function whyNoSource(place) {
    if (!recording.listings)
        return "Source text was left out of this report.";
    return hasCalls(place) ? "The page does not hold this function's source."
                           : "The page has nothing on this function. The link may be from another report.";
}

const closeFunction = () => go(NO_FUNCTION);

// Opens, changes or closes the dialog, as the address says.
function showFunction() {
    const place = {function: addressed("function"), module: addressed("module"), file: addressed("file")};
    const line = Number(addressed("line")) || null;
    if (place.function === null) {
        dialog.close();
        return;
    }

    const listing = listingOf(place);
    const where = listing ? `${percent(listing.percent)} of ${recording.event} in its own lines · ${listing.file}`
                          : place.module;
    refill(dialog,
        html("div", {class: "head"},
             html("div", {}, html("h2", {}, place.function), note(where),
                  !listing && note(whyNoSource(place))),
             button("Close (Esc)", closeFunction)),
        callsView(place),
        listing && sourceView(listing, line, addressed("by")));

    if (!dialog.open)
        dialog.showModal();
    dialog.querySelector(listing ? ".scroll" : ".head button").focus();
    dialog.querySelector(".wanted")?.scrollIntoView({block: "center"});
}

dialog.addEventListener("cancel", closeFunction);

// A browser may skip `cancel` for a dialog that no click has opened.
dialog.addEventListener("close", () => {
    if (!dialog.open && addressed("function") !== null)
        closeFunction();
});
dialog.addEventListener("click", event => {
    const isOnBackdrop = event.target === dialog;
    if (isOnBackdrop)
        closeFunction();
});
