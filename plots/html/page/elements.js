// Makes elements. Text enters the page only as text nodes and attributes, never as markup.

// Attributes named on… are listeners. Children may be nested arrays; null and false are skipped.
function fill(element, attributes, children = []) {
    for (const [name, value] of Object.entries(attributes)) {
        if (name.startsWith("on"))
            element.addEventListener(name.slice(2), value);
        else if (value !== null && value !== undefined)
            element.setAttribute(name, value);
    }
    for (const child of children.flat(Infinity))
        if (child || child === 0)
            element.append(child);
    return element;
}

function refill(element, ...children) {
    element.replaceChildren();
    return fill(element, {}, children);
}

const html = (tag, attributes = {}, ...children) =>
    fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (...text) => html("p", {class: "note"}, text);
const button = (text, onclick, attributes = {}) =>
    html("button", {type: "button", onclick, ...attributes}, text);

// Of the names that are not false.
const classes = (...names) => names.filter(Boolean).join(" ") || null;

// The page is drawn anew for paper, which is narrower and cannot scroll or unfold. `width` is the
// room within a section on the screen.
const medium = {isPaper: false, width: 0};

const folded = (title, ...content) =>
    html("details", {open: medium.isPaper ? "" : null}, html("summary", {}, title), content);
