// The sections of index.html, in their order. One that gives nothing is left out.
const FIRST_FIXES = 3;

const placeView = finding => [sourceLink(finding.place, finding), " in ", html("code", {}, finding.holder)];

function findingView(finding) {
    const source = sourceText(finding);
    const gain = finding.speedup !== null &&
        ` Expect a speed-up of about ${figure(finding.speedup, 1)} on this ${percent(finding.percent)}.`;
    return [
        source && html("pre", {}, source),
        html("p", {}, finding.evidence),
        html("p", {}, html("b", {}, finding.advice), gain),
    ];
}

// Of several places the first is shown whole, and the others unfold.
function fixView({title, saving, places: [first, ...others]}) {
    return html("article", {class: "fix"},
        html("div", {},
             html("h3", {}, title, others.length > 0 ? ", first at " : " at ", placeView(first)),
             findingView(first),
             others.map(finding => html("details", {},
                 html("summary", {}, placeView(finding), `, ${percent(finding.percent)}`),
                 findingView(finding)))),
        saving !== null && html("p", {class: "saving"}, "could save", html("b", {}, `${figure(saving)}%`)));
}

function fixesView() {
    const {fixes, nearBound} = recording;
    const rest = fixes.slice(FIRST_FIXES);
    return (fixes.length > 0 || nearBound) && html("div", {id: "fixes"},
        fixes.length > 0 && html("h2", {}, "What to fix"),
        fixes.slice(0, FIRST_FIXES).map(fixView),
        rest.length > 0 && html("details", {}, html("summary", {}, `${rest.length} more`), rest.map(fixView)),
        nearBound && html("p", {}, "Near its bound: ", placeView(nearBound), `, ${percent(nearBound.percent)}`,
                          nearBound.evidence && `: ${nearBound.evidence}`));
}

function summaryView() {
    const {alert, command, facts, totals, warnings, functions} = recording;
    const hottest = functions ? rowsOf(functions).slice(0, 5).filter(row => row.percent >= 1) : [];
    const rest = 100 - hottest.reduce((sum, row) => sum + row.percent, 0);
    // The colours are those of the activities, as in the tables; shades keep neighbours apart.
    const look = (row, i) => ({class: row.activity ?? "compute", style: `flex-grow: ${row.percent}; ` +
        `opacity: ${0.72 ** hottest.slice(0, i).filter(r => r.activity === row.activity).length}`});
    const name = row => row.function?.startsWith("[unknown") && row.module
        ? `${row.function} in ${row.module.split("/").at(-1)}` : row.function;
    return [
        html("h1", {}, command),
        html("ul", {class: "facts"}, facts.map(text => html("li", {}, text))),
        alert && html("p", {class: "warning"}, alert),
        html("ul", {class: "totals"}, totals.map(text => html("li", {},
             text.split(/((?<!\S)\d[\d,.]*(?:%| s\b)?(?![\w)-]))/)
                 .map((piece, i) => i % 2 ? html("b", {}, piece) : piece)))),
        recording.efficiency && html("p", {}, recording.efficiency),
        recording.timeSplit && html("p", {}, recording.timeSplit),
        fixesView(),
        hottest.length > 0 && [
            html("div", {class: "split", "aria-hidden": true},
                 hottest.map((row, i) => html("i", look(row, i))),
                 rest > 0.05 && html("i", {style: `flex-grow: ${rest}`})),
            html("ul", {class: "legend"}, hottest.map((row, i) => html("li", {},
                 html("i", look(row, i)), html("b", {}, percent(row.percent)),
                 sourceLink(name(row), row)))),
            note(recording.caption),
        ],
        warnings.map(text => html("p", {class: "warning"}, text)),
    ];
}

const sourceNote = () => note(recording.listings
    ? "An underlined name leads to its source. The page has that of the functions with the " +
      `hottest lines (${recording.listings.length}); lastprof annotate shows any.`
    : "Source text was left out of this report.");

const TOPIC_LINKS = {scripts: "Scripts", blocked: "Blocked", heap: "Heap", io: "I/O", files: "Files",
                     locks: "Locks", calls: "Calls"};

// Each has an ID, a title, a view, and a shorter title for its link if it needs one.
const SECTIONS = [
    ["summary", "Summary", summaryView],
    ["functions", "Functions", () => recording.functions && [
        tableView("functions", "function"), recording.listings?.length !== 0 && sourceNote()]],
    ["loops", "Loops", () => recording.loops && rowsOf(recording.loops).some(row => row.loop) &&
                             tableView("loops", "loop")],
    ["lines", "Lines", () => recording.lines && rowsOf(recording.lines).some(row => row.line) &&
                             tableView("lines", "file")],
    ...recording.topics.map(topic => [topic.name, topic.title, () => topicView(topic),
                                      TOPIC_LINKS[topic.name] ?? topic.name]),
    ["flame", "Flame graph", () => recording.flame && flameGraph(recording.flame)],
    ["timeline", "Timeline", () => recording.timeline && timelineChart(recording.timeline)],
    ["heap_size", "Heap size", () => recording.heapSize && heapChart(recording.heapSize)],
    ["ranks", "Ranks", () => recording.ranks && [recording.heat && heatMap(recording.heat),
                                                 tableView("ranks", "rank")]],
    ["cores", "Cores", () => recording.cores && coreMap(recording.cores)],
    ["quality", "Quality", () => recording.notes.length > 0 &&
                                 html("ul", {}, recording.notes.map(text => html("li", {}, text)))],
];

document.title = `${recording.command} · lastprof`;
for (const [id, title, view, link = title] of SECTIONS) {
    const content = view();
    if (!content)
        continue;
    document.querySelector("main").append(
        html("section", {id}, id !== "summary" && html("h2", {}, title), content));
    document.querySelector("nav").append(html("a", {href: `#${id}`}, link));
}

const root = document.documentElement;
root.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
document.getElementById("theme").addEventListener(
    "click", () => root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark");
document.getElementById("source").addEventListener("click", event => {
    if (event.target === event.currentTarget)
        event.target.close();
});
