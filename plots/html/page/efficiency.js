// The tree of efficiencies: each is the product of those to its right.
const ACCEPTABLE_EFFICIENCY = 0.795, POOR_EFFICIENCY = 0.595, WHOLE_EFFICIENCY = 0.995;
const MOST_TREES = 6;

// Where a factor loses its time is told by the findings of its `rules`, or else by the hottest line
// that `waits` for it.
const EFFICIENCY_TREE = {
    column: "parallel_efficiency", title: "Parallel efficiency", hint: "the part that is useful work",
    parts: [
        {column: "load_balance", title: "Load balance", hint: "falls with uneven ranks",
         rules: ["load-imbalance", "late-rank"], across: "rank", waits: "mpi"},
        {column: "communication_efficiency", title: "Communication", hint: "falls with time in MPI",
         parts: [
             {column: "serialisation_efficiency", title: "Serialisation",
              hint: "falls as ranks wait in turns", rules: ["shifting-imbalance", "late-rank"], waits: "mpi"},
             {column: "transfer_efficiency", title: "Transfer", hint: "falls with data and latency",
              rules: ["small-messages"], waits: "mpi"},
         ], waits: "mpi"},
        {column: "thread_efficiency", title: "Threads", hint: "falls as threads idle",
         rules: ["serial-code", "load-imbalance"], across: "thread", waits: "openmp"},
    ],
};

// One process has no balance or communication to speak of.
const knownParts = (factor, row) => (factor.parts ?? []).filter(
    part => isKnown(row[part.column]) && (row.ranks > 1 || row[part.column] < WHOLE_EFFICIENCY));

// {words, place} for the source that explains a factor best; or undefined.
function culpritOf(factor, row) {
    const [worst] = knownParts(factor, row).sort((a, b) => row[a.column] - row[b.column]);
    if (worst)
        return culpritOf(worst, row);

    // An imbalance is between the ranks if there are several, and otherwise between threads.
    const isCompared = factor.across === (row.ranks > 1 ? "rank" : "thread");
    const rules = (factor.rules ?? []).filter(rule => rule !== "load-imbalance" || isCompared);
    const findings = recording.fixes.flatMap(fix => fix.places);
    const candidates = [
        ...rules.flatMap(rule => findings.filter(finding => finding.rule === rule))
            .map(place => ({words: "see", place})),
        ...(isCompared ? recording.causes : []).map(place => ({words: "most uneven at", place})),
        ...rowsOf(recording.lines).filter(line => line.activity === factor.waits)
            .map(place => ({words: "most waiting at", place})),
    ];
    return candidates.find(({place}) => place.line && listingOf(place));
}

// The findings and lines of a script are not told apart by step, so its trees lead to the step.
function factorLink(factor, row) {
    if (row[factor.column] >= WHOLE_EFFICIENCY)
        return null;
    if (recording.steps)
        return choiceNamed(`step ${row.step}`) &&
               link(`lines of step ${row.step}`, {...choosing(`step ${row.step}`), at: "lines"});

    const culprit = culpritOf(factor, row);
    return culprit && [`${culprit.words} `, sourceLink(lineName(culprit.place), culprit.place)];
}

function gradeOf(efficiency) {
    if (efficiency >= ACCEPTABLE_EFFICIENCY)
        return "good";
    return efficiency >= POOR_EFFICIENCY ? "middling" : "poor";
}

function factorView(factor, row) {
    const value = row[factor.column], parts = knownParts(factor, row);
    return html("li", {},
        html("div", {class: `factor ${gradeOf(value)}`, style: `--part: ${value}`},
             html("h3", {}, factor.title, html("b", {}, `${figure(100 * value)}%`)),
             html("p", {}, factor.hint),
             html("p", {}, factorLink(factor, row))),
        parts.length > 0 && html("ul", {}, parts.map(part => factorView(part, row))));
}

function efficiencyView() {
    const isSerialStep = row => recording.steps && knownParts(EFFICIENCY_TREE, row).length === 0;
    const all = rowsOf(recording.efficiency).filter(row => isKnown(row.parallel_efficiency) && !isSerialStep(row));
    const rows = all.sort((a, b) => b.seconds - a.seconds).slice(0, MOST_TREES).sort((a, b) => a.step - b.step);
    return rows.length > 0 && html("div", {id: "efficiency"},
        rows.map(row => html("div", {},
            html("h2", {}, recording.steps ? `Efficiency of step ${row.step}` : "Efficiency"),
            html("ul", {class: "tree"}, factorView(EFFICIENCY_TREE, row)))),
        note("Each efficiency is the product of its parts, and 80% counts as acceptable. ",
             "Start-up and finalisation are left out. ",
             all.length > rows.length && "The shorter steps are in efficiency.csv."));
}
