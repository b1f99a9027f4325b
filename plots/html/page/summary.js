// The top of the page: the run, what to fix, and where its time went.
const HOTTEST_FUNCTIONS = 5;

// As in the terminal, all the functions of a library that waits are one row.
function hottestRows() {
    const waiting = Array.from(groupBy(rowsOf(recording.modules), "activity"))
        .filter(([activity]) => recording.waiting[activity])
        .map(([activity, rows]) => ({activity, function: recording.waiting[activity],
                                     percent: sum(rows.map(row => row.percent))}));
    const working = rowsOf(recording.functions).filter(row => !recording.waiting[row.activity]);
    return [...waiting, ...working].filter(row => row.percent >= 1)
        .sort((a, b) => b.percent - a.percent).slice(0, HOTTEST_FUNCTIONS);
}

function hottestView() {
    const rows = hottestRows(), rest = 100 - sum(rows.map(row => row.percent));

    // The colours are those of the activities; shades keep neighbours apart.
    function swatch(row, i) {
        const alike = rows.slice(0, i).filter(other => other.activity === row.activity).length;
        return html("i", {class: row.activity ?? "compute",
                          style: `flex-grow: ${row.percent}; opacity: ${0.72 ** alike}`});
    }

    return rows.length > 0 && html("div", {id: "hottest"},
        html("p", {}, `The samples of ${recording.event}, by function:`),
        html("div", {class: "split", "aria-hidden": true},
             rows.map(swatch), rest > 0.05 && html("i", {style: `flex-grow: ${rest}`})),
        html("ul", {class: "legend"}, rows.map((row, i) => html("li", {},
             swatch(row, i), html("b", {}, percent(row.percent)),
             html("span", {}, sourceLink(functionName(row), row))))),
        note(recording.caption));
}

function stepsView() {
    if (!recording.steps)
        return null;

    const {listed, others} = recording.steps;
    const stepRow = ({step, command, count, ranks, seconds: elapsed}) => html("tr", {},
        html("td", {class: "name lead"}, choiceLink(`step ${step}`, `step ${step}`)),
        html("td", {}, seconds(elapsed)),
        html("td", {}, ranks > 0 && counted(ranks, "rank")),
        html("td", {class: "name of-command"}, command, count > 1 && ` (${counted(count, "time")})`));
    return html("div", {id: "steps"},
        html("h2", {}, "Steps"),
        html("table", {}, html("tbody", {}, listed.map(stepRow))),
        others > 0 && note(`Not listed: ${counted(others, "shorter step")}.`));
}

// With its numbers in bold.
const totalView = text => html("li", {}, text.split(/((?<!\S)\d[\d,.]*(?:%| s\b)?(?![\w)-]))/)
    .map((piece, i) => i % 2 ? html("b", {}, piece) : piece));

function summaryView() {
    const {alert, command, facts, totals, timeSplit, warnings} = recording;
    return [
        html("h1", {}, command),
        html("ul", {class: "facts"}, facts.map(text => html("li", {}, text))),
        alert && html("p", {class: "warning"}, alert),
        fixesView(),
        stepsView(),
        efficiencyView(),
        html("div", {id: "time"},
             html("h2", {}, "Where the time went"),
             timeSplit && html("p", {}, timeSplit),
             html("ul", {class: "totals"}, totals.map(totalView)),
             hottestView()),
        warnings.map(text => html("p", {class: "warning"}, text)),
    ];
}
