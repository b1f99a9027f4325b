// The view is held in the address, after the #, so that Back, a reload and a copied link show it.
//
//   at                               the section to go to
//   of                               the chosen step, rank or thread
//   function, module, file, line, by the open function, and the column that shades its source
//   zoom                             the frame that fills the flame graph
//   ID.sort, ID.find, ID.rows, ID.columns   how the section of that ID shows its table
//
// Anyone can write an address, so its values are only ever compared with the page's data, or shown
// as text.
const NO_FUNCTION = {function: null, module: null, file: null, line: null, by: null};

const addressed = name => new URLSearchParams(location.hash.slice(1)).get(name);

// A change to null or "" removes its name.
function hashWith(changes) {
    const parameters = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
        if (isKnown(value) && value !== "")
            parameters.set(name, value);
        else
            parameters.delete(name);
    }
    return `#${parameters}`;
}

// The part of the address that the sections were last drawn for.
let drawnFor = null;
const sectionsAddress = () => hashWith({...NO_FUNCTION, at: null});

function enter(changes) {
    const hash = hashWith(changes);
    if (hash !== (location.hash || "#"))
        history.pushState({}, "", hash);
}

// Shows another view, from which Back returns.
function go(changes) {
    enter(changes);
    showAddress(Boolean(changes.at));
}

// Notes what a section has changed by itself. Back undoes it, unless it is as slight as a letter.
function remember(changes, {isSlight = false} = {}) {
    if (isSlight)
        history.replaceState({}, "", hashWith(changes));
    else
        enter(changes);
    drawnFor = sectionsAddress();
}

// A real link, which can be copied or opened in a new tab.
function link(text, changes, attributes = {}) {
    const refresh = event => event.currentTarget.setAttribute("href", hashWith(changes));

    function onclick(event) {
        if (event.ctrlKey || event.metaKey || event.shiftKey)
            return;
        event.preventDefault();
        go(changes);
    }

    // On paper, an address would lead to a file that the reader does not have.
    if (medium.isPaper)
        return html("span", {}, text);
    return html("a", {href: hashWith(changes), onclick, onpointerenter: refresh, onfocus: refresh,
                      class: "link", ...attributes}, text);
}
