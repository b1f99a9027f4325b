// The sections of the page, in their order. One whose view gives nothing is left out.
const TOPIC_LINKS = {scripts: "Scripts", blocked: "Blocked", heap: "Heap", io: "I/O", files: "Files",
                     locks: "Locks", calls: "Calls", mpi_lines: "MPI lines", mpi_causes: "Late lines",
                     mpi_time: "MPI calls", mpi_sizes: "Sizes"};

// Of the whole run, or of what is chosen.
function codeTable(id, lead, key) {
    const isInFolder = !chosen() && id !== "modules";
    const table = shownCode()[id];
    return table && tableView({id, table, lead, ranking: "percent",
                               rest: isInFolder ? `${id}.csv` : `lastprof report --by ${key}`});
}

function sourceNote() {
    if (!recording.listings)
        return note("Source text was left out of this report.");
    return recording.listings.length > 0 && !medium.isPaper &&
           note("An underlined name leads to its source. The page has that of the functions with the ",
                `hottest lines (${recording.listings.length}); lastprof annotate shows any.`);
}

function unmeasuredNote() {
    const {columns, rows} = recording.functions;
    const unmeasured = columns.filter((column, i) => !isName(column) && !column.qualifies &&
                                                     !column.inclusive && rows.every(row => row[i] === null));
    return unmeasured.length > 0 &&
           note(`No figures for ${unmeasured.map(titleOf).join(", ")}: not measured, or too few samples.`);
}

const functionsView = () => shownCode().functions &&
    [choiceNote(), codeTable("functions", "function", "function"), sourceNote(), unmeasuredNote()];

const loopsView = () => rowsOf(recording.loops).some(row => row.loop) &&
    tableView({id: "loops", table: recording.loops, lead: "loop", ranking: "percent", rest: "loops.csv"});

const linesView = () => rowsOf(shownCode().lines).some(row => row.line) && codeTable("lines", "file", "line");

const ranksView = () => recording.ranks && [
    recording.heat && heatMap(recording.heat),
    tableView({id: "ranks", table: recording.ranks, lead: "rank", ranking: null, rest: "ranks.csv"})];

// For a figure of the catalog that has no view of its own: gnuplot's drawing, and its table.
function figureView({name, caption, image, csv, table}) {
    const ranking = table.columns.find(column => column.name === "percent")?.name ?? null;
    return [image && html("div", {class: "scroll drawing"}, html("img", {src: image, alt: caption})),
            tableView({id: name, table, lead: table.columns[0].name, ranking, rest: `${csv}.csv`})];
}

const qualityView = () => recording.notes.length > 0 &&
    html("ul", {}, recording.notes.map(text => html("li", {}, text)));

// `short` is the title of its link, and `scope` gives what follows its own.
const SECTIONS = [
    {id: "summary", short: "Summary", view: summaryView},
    {id: "functions", title: "Functions", scope: ofChoice, view: functionsView},
    {id: "lines", title: "Lines", scope: ofChoice, view: linesView},
    {id: "modules", title: "Modules", scope: ofChoice, view: () => codeTable("modules", "module", "module")},
    {id: "flame", title: "Flame graph", scope: ofChoice,
     view: () => shownCode().flame && flameView(shownCode().flame)},
    {id: "loops", title: "Loops", view: loopsView},
    {id: "roofline", title: "Roofline", view: rooflineView},
    {id: "timeline", title: "Timeline", view: () => recording.timeline && timelineView(recording.timeline)},
    {id: "ranks", title: "Ranks", view: ranksView},
    {id: "mpi_matrix", title: "Communication matrix", short: "Matrix",
     view: () => recording.matrix && matrixView(recording.matrix)},
    ...recording.figures.map(each => (
        {id: each.name, title: each.caption, short: TOPIC_LINKS[each.name], view: () => figureView(each)})),
    ...recording.topics.map(topic => (
        {id: topic.name, title: topic.title, short: TOPIC_LINKS[topic.name], view: () => topicView(topic)})),
    {id: "heap_size", title: "Heap size", view: () => recording.heapSize && heapView(recording.heapSize)},
    {id: "cores", title: "Cores", view: () => rowsOf(recording.cores).some(row => isKnown(row.cpu)) && coresView(recording.cores)},
    {id: "quality", title: "Quality", view: qualityView},
    {id: "glossary", title: "What the columns mean", scope: () => "",
     view: () => medium.isPaper && glossary([...printedColumns.values()])},
];
