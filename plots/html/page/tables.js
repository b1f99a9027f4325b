// The tables, which can be sorted and searched. Each is described by a `spec`:
//
//   id       of its section, under which the address holds its state
//   table    its data
//   lead     the column that names a row
//   ranking  the column that it is sorted by at first, which has bars; or null
//   rest     where to find the rows that the page has no room for
const FIRST_ROWS = 12, MORE_ROWS = 200, MOST_DASH_NOTES = 2;

// Below this share, a row's ratios say little about the run.
const LEAST_TELLING_PERCENT = 0.5;

// A sheet has room for the lead, and for this many figures. A name takes the room of several.
const PAPER_FIGURES = 9, FIGURES_PER_NAME = 2.5, FIGURES_PER_SOURCE = 4;

// Further ratios follow the source, which they would otherwise push out of sight.
const FIRST_RATIOS = ["ipc", "ipc_est", "cache_mpki", "branch_mpki"];

const PATH_COLUMNS = ["file", "module", "loop", "script_file"];

const isName = column => column.text || column.key;
const isWide = column => [...PATH_COLUMNS, "function", "source", "activity"].includes(column.name);

function saysNothing(column, {lead}, rows) {
    if (column.name === "activity")
        return rows.every(row => row.activity === "compute");
    if (column.name === "module")
        return lead === "file";
    if (lead === "rank" && column.name !== lead)
        return rows.every(row => row[column.name] === 0);
    return column.name === "line" || (column.about === "cpu_clock" && recording.column === "cpu_clock");
}

function columnOrder(column, {lead, ranking}) {
    return [
        column.name === lead,
        column.name === ranking,
        column.share || isKnown(column.place),
        ["callers", "cause", "access", "activity"].includes(column.name),
        lead === "loop" && column.name === "function",
        FIRST_RATIOS.includes(column.name) || column.name === "data",
        ["function", "source"].includes(column.name),
        column.ratio && !column.inclusive,
        !isName(column),
        true,
    ].indexOf(true);
}

// Those with anything in them, in their order.
function columnsOf(spec, rows) {
    const added = [{name: "source", text: true}, {name: "callers", text: true}];
    return [...spec.table.columns, ...added]
        .filter(column => !column.qualifies && !saysNothing(column, spec, rows))
        .filter(column => column.name === spec.lead || rows.some(row => isKnown(row[column.name])))
        .sort((a, b) => columnOrder(a, spec) - columnOrder(b, spec) || (a.place ?? 0) - (b.place ?? 0));
}

// The counts behind the ratios, and the figures with callees, are shown on request.
function isDetail(column, columns) {
    const isTerm = columns.some(other => other.ratio) && !isName(column) && !column.share &&
                   !column.ratio && !isKnown(column.place) && ["count", "cycles"].includes(column.unit);
    return (column.inclusive && !column.share) || isTerm;
}

function rowsFor({table, lead}) {
    const rows = rowsOf(table).filter(row => lead !== "loop" || row.loop !== null);
    for (const row of rows) {
        if (lead === "file")
            row.source = sourceText(row) ?? null;
        if (lead === "function" && !medium.isPaper && hasCalls(row))
            row.callers = "callers";
    }
    return rows;
}

function nameText(column, row, lead) {
    const value = row[column.name];
    if (column.name === "function")
        return functionName(row);
    if (column.name === "activity")
        return ACTIVITY_NAMES[value] ?? DASH;
    if (column.name === "file" && (value !== null || lead === "file"))
        return lineName(row);
    return PATH_COLUMNS.includes(column.name) && value ? baseName(value) : cellText(column, value);
}

function leadLink(text, row, {lead, ranking}) {
    if (lead === "rank")
        return choiceLink(text, `rank ${row.rank}`);
    if (lead === "module" && row.module)
        return link(text, {at: "functions", "functions.find": baseName(row.module)}, {class: "choice"});
    if (lead === "loop" && !placeOf(row).line)
        return text;
    return sourceLink(text, placeOf(row), ranking === "percent" ? null : ranking);
}

function nameCell(column, row, spec) {
    if (column.name === "callers")
        return html("td", {class: "name"}, row.callers && callersLink(row));

    const text = nameText(column, row, spec.lead), isLead = column.name === spec.lead;
    const cell = html("td", {class: classes("name", isLead ? "lead" : `of-${column.name}`)},
                      isLead ? leadLink(text, row, spec) : text);
    if (text === DASH)
        return tipped(cell, `No ${titleOf(column)}: ${whyDash(column)}.`);
    return tipped(cell, isWide(column) && row[column.name]);
}

function figureTip(column, row) {
    const value = row[column.name];
    if (!isKnown(value))
        return `No ${titleOf(column)}: ${whyDash(column)}.`;

    const samples = row[`${column.name === "percent" ? recording.column : column.name}_samples`];
    return [value >= LEAST_LARGE_COUNT && figure(value),
            isKnown(samples) && `from ${counted(samples, "sample")}`].filter(Boolean).join(" ");
}

function intervalText(column, row) {
    const low = row[`${column.name}_low`], high = row[`${column.name}_high`];
    if (!isKnown(low) || !isKnown(row[column.name]))
        return null;
    return isKnown(high) ? `${cellText(column, low)}–${cellText(column, high)}`
                         : `over ${cellText(column, low)}`;
}

// `most` is the value of a full bar, in the column that has bars.
function figureCell(column, row, most) {
    const value = row[column.name], text = cellText(column, value);
    const interval = intervalText(column, row);
    if (most === null)
        return tipped(html("td", {}, text, interval && html("small", {class: "interval"}, interval)),
                      figureTip(column, row));

    const activity = row.activity ?? (column.name.startsWith("mpi_") ? "mpi" : "compute");
    const bar = html("i", {class: activity, style: `--part: ${most ? value / most : 0}`});
    return tipped(html("td", {class: "share"}, html("div", {}, html("span", {}, text), bar)),
                  figureTip(column, row));
}

// Whether the row is too small for its place among the ratios of this column.
function isSlight(row, column) {
    const share = column?.inclusive ? row.percent_inclusive : row.percent;
    return Boolean(column?.ratio) && isKnown(share) && share < LEAST_TELLING_PERCENT;
}

function sorted(rows, column, rises, lead) {
    const tier = row => isKnown(row[column.name]) ? Number(isSlight(row, column)) : 2;
    const compare = (a, b) => column.text
        ? nameText(column, a, lead).localeCompare(nameText(column, b, lead), "en", {numeric: true})
        : a[column.name] - b[column.name];
    return [...rows].sort((a, b) => tier(a) - tier(b) || (rises ? compare(a, b) : compare(b, a)));
}

// What the address says of a table. A sort is a column's name, after a minus if it falls.
function tableState({id, ranking}, columns) {
    const sort = addressed(`${id}.sort`) ?? `-${ranking}`;
    return {
        sortColumn: columns.find(column => column.name === sort.replace(/^-/, "")),
        rises: !sort.startsWith("-"),
        wanted: (addressed(`${id}.find`) ?? "").trim().toLowerCase(),
        limit: Math.max(FIRST_ROWS, Number(addressed(`${id}.rows`)) || 0),
        hasDetails: addressed(`${id}.columns`) === "all",
    };
}

function paperWidthOf(column) {
    if (column.name === "source")
        return FIGURES_PER_SOURCE;
    return isWide(column) || column.name === "percent" ? FIGURES_PER_NAME : 1;
}

// On paper a wide table goes on below itself, with its lead repeated.
function panelsOf(columns) {
    if (!medium.isPaper)
        return [columns];

    const [lead, ...others] = columns, panels = [[lead]];
    let room = PAPER_FIGURES;
    for (const column of others) {
        const width = paperWidthOf(column);
        if (width > room) {
            panels.push([lead]);
            room = PAPER_FIGURES;
        }
        panels.at(-1).push(column);
        room -= width;
    }
    return panels;
}

function headCell(column, {sortColumn, rises}, {ranking}, onSort) {
    const isSorted = column === sortColumn;
    const willRise = isSorted ? !rises : isName(column);
    const title = button(titleOf(column), () => onSort(column, willRise),
                         {"data-column": column.name, style: titleRoom(column)});
    const order = rises ? "ascending" : "descending";
    return tipped(html("th", {class: classes((isName(column) || column.name === ranking) && "name"),
                              "aria-sort": isSorted ? order : null}, title), meaningOf(column));
}

function dashedColumns(columns, rows, {lead}) {
    const isDash = (column, row) => isName(column) ? nameText(column, row, lead) === DASH
                                                   : !isKnown(row[column.name]);
    return columns.filter(column => column.name !== "callers" && rows.some(row => isDash(column, row)));
}

function tableNotes(spec, columns, rows, {sortColumn}) {
    const dashes = dashNotes(dashedColumns(columns, rows, spec));
    const showsDashes = medium.isPaper || dashes.length <= MOST_DASH_NOTES;
    const {rows: held, total} = spec.table;
    return [
        columns.some(column => rows.some(row => intervalText(column, row))) &&
            "Below a ratio is its 95% interval. ",
        sortColumn?.ratio && rows.some(row => isKnown(row.percent)) &&
            `Rows with a share under ${LEAST_TELLING_PERCENT}% follow the others, in grey. `,
        showsDashes ? dashes : "Point at a dash to see why it is one. ",
        total > held.length &&
            `The page holds the first ${figure(held.length)} of ${figure(total)} rows; ${spec.rest} has all.`,
    ];
}

// The columns that have been drawn, by title, for the glossary at the end of a printed page.
const printedColumns = new Map();

function tableView(spec) {
    const rows = rowsFor(spec), allColumns = columnsOf(spec, rows);
    const details = allColumns.filter(column => column.name !== spec.ranking && isDetail(column, allColumns));
    const most = largest(rows.map(row => row[spec.ranking]));
    const names = spec.table.columns.filter(isName);
    const textOf = row => [...names.map(column => row[column.name]), row.source, row.line && lineName(row)].join("\n");

    const tables = html("div", {class: "scroll"}), notes = note(), meanings = html("div");
    const count = html("span", {class: "note", role: "status"});
    const search = html("input", {
        type: "search", placeholder: "Search", "aria-label": `Search ${spec.id}`,
        value: addressed(`${spec.id}.find`), oninput: () => change("find", search.value, {isSlight: true})});
    const more = button("Show more", () => change("rows", tableState(spec, allColumns).limit + MORE_ROWS));
    const wider = button("", () => change("columns", tableState(spec, allColumns).hasDetails ? null : "all"));

    function change(name, value, options) {
        remember({[`${spec.id}.${name}`]: value}, options);
        draw();
    }

    function onSort(column, rises) {
        change("sort", (rises ? "" : "-") + column.name);
        [...tables.querySelectorAll("th button")].find(each => each.dataset.column === column.name)?.focus();
    }

    function panel(columns, shown, state) {
        const cell = (column, row) => isName(column)
            ? nameCell(column, row, spec)
            : figureCell(column, row, column.name === spec.ranking ? most : null);
        return html("table", {},
            html("thead", {}, html("tr", {}, columns.map(column => headCell(column, state, spec, onSort)))),
            html("tbody", {}, shown.map(row => html(
                "tr", {class: classes(isSlight(row, state.sortColumn) && "slight")},
                columns.map(column => cell(column, row))))));
    }

    function draw() {
        const state = tableState(spec, allColumns);
        const columns = allColumns.filter(
            column => state.hasDetails || column === state.sortColumn || !details.includes(column));
        const found = rows.filter(row => textOf(row).toLowerCase().includes(state.wanted));
        const ordered = state.sortColumn ? sorted(found, state.sortColumn, state.rises, spec.lead) : found;
        const shown = ordered.slice(0, state.limit);

        // Where a table goes on, it leaves out the rows that have no more to say.
        const rowsIn = ([, ...values]) => shown.filter(row => values.some(column => isKnown(row[column.name])));
        refill(tables, panelsOf(columns).map((some, i) => panel(some, i > 0 ? rowsIn(some) : shown, state)));
        refill(notes, tableNotes(spec, columns, shown, state));
        refill(meanings, !medium.isPaper &&
               folded("What the columns mean", glossary(columns, dashedColumns(columns, shown, spec))));
        columns.forEach(column => printedColumns.set(titleOf(column), column));

        count.textContent = `${figure(shown.length)} of ${counted(found.length, "row")}` +
                            (medium.isPaper && state.wanted ? ` with "${state.wanted}"` : "");
        more.hidden = found.length <= state.limit;
        wider.hidden = details.length === 0;
        wider.textContent = state.hasDetails ? "Fewer columns" : "All columns";
    }

    draw();
    return [html("div", {class: "tools"}, search, count, more, wider), tables, notes, meanings];
}
