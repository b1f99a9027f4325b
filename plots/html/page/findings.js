// What to fix.
const FIRST_FIXES = 3;

const findingPlace = finding => [sourceLink(finding.place, finding),
                                 finding.holder && [" in ", html("code", {}, shortName(finding.holder))]];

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
    const otherView = finding =>
        folded([findingPlace(finding), `, ${percent(finding.percent)}`], findingView(finding));
    return html("article", {class: "fix"},
        html("div", {},
             html("h3", {}, title, others.length > 0 ? ", first at " : " at ", findingPlace(first)),
             findingView(first),
             others.map(otherView)),
        saving !== null && html("p", {class: "saving"}, "could save", html("b", {}, `${figure(saving)}%`)));
}

function fixesView() {
    const {fixes, nearBound} = recording;
    if (fixes.length === 0 && !nearBound)
        return null;

    const rest = fixes.slice(FIRST_FIXES);
    return html("div", {id: "fixes"},
        fixes.length > 0 && html("h2", {}, "What to fix"),
        fixes.slice(0, FIRST_FIXES).map(fixView),
        rest.length > 0 && folded(`${rest.length} more`, rest.map(fixView)),
        nearBound && html("p", {}, "Near its bound: ", findingPlace(nearBound),
                          `, ${percent(nearBound.percent)}`,
                          nearBound.evidence && `: ${nearBound.evidence}`));
}
