// The callers and callees of a function, in the whole run.
const FIRST_CALLS = 6;

const CALLED_FUNCTIONS = (recording.callers?.functions ?? []).map(
    ([name, module]) => ({function: name, module, callers: [], callees: []}));
for (const [from, to, share] of recording.callers?.edges ?? []) {
    CALLED_FUNCTIONS[from].callees.push({other: CALLED_FUNCTIONS[to], share});
    CALLED_FUNCTIONS[to].callers.push({other: CALLED_FUNCTIONS[from], share});
}
const CALLED_BY_NAME = groupBy(CALLED_FUNCTIONS, "function");

const callsOf = place => CALLED_BY_NAME.get(place.function)?.find(each => isSameFunction(each, place));
const hasCalls = place => Boolean(callsOf(place));

// It stands beside the name, which is a link only if there is source.
const callersLink = place => link("callers", functionAddress({...place, line: null}),
                                  {class: "callers", "aria-label": `Callers of ${functionName(place)}`});

function callItem({other, share}) {
    const name = html("code", {}, sourceLink(functionName(other), other));
    return html("li", {}, html("b", {}, percent(share)), tipped(name, other.function),
                !listingOf(other) && callersLink(other));
}

function callList(id, title, calls) {
    const rest = calls.slice(FIRST_CALLS);
    return html("div", {id},
        html("h3", {}, title),
        calls.length === 0 && note(recording.callers.isCut ? "None among the heaviest calls."
                                                           : "None was sampled."),
        html("ul", {}, calls.slice(0, FIRST_CALLS).map(callItem)),
        rest.length > 0 && folded(`${rest.length} more`, html("ul", {}, rest.map(callItem))));
}

function callsView(place) {
    const calls = callsOf(place);
    return calls && html("div", {class: "calls"},
        callList("callers", "Called by", calls.callers),
        callList("callees", "Calls", calls.callees),
        note(`Each share is the run's ${recording.event} in that call and below it.`,
             recording.callers.isCut && " The page holds only the run's heaviest calls."));
}
