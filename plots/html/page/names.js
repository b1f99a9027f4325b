// What code is called, and the links from its names. A place has a function and a module, and may
// have a file and a line.
const ACTIVITY_NAMES = {
    compute: "compute", kernel: "kernel", lastprof: "lastprof", blocked: "blocked",
    gc: "garbage collection",
    ...Object.fromEntries(Object.entries(recording.waiting).map(
        ([activity, row]) => [activity, row.replace(/^\[|\]$/g, "")])),
};

const baseName = path => path.slice(path.lastIndexOf("/") + 1);

const NAME_WIDTH = 44;

// With an ellipsis for what is between these outermost brackets. Unmatched ones change nothing.
function withEmptied(name, open, close) {
    let depth = 0, kept = "";
    for (const letter of name) {
        depth -= letter === close;
        if (depth === 0)
            kept += letter === open ? `${open}…` : letter;
        depth += letter === open;
    }
    return depth === 0 ? kept.replaceAll("(…) const", "(…)") : name;
}

// A long name loses its parameters, then its template arguments, and then its outer scopes.
function shortName(name) {
    const steps = [
        text => withEmptied(text.replaceAll("(anonymous namespace)::", ""), "(", ")"),
        text => withEmptied(text, "<", ">"),
        text => text.replace(/^.*::(?=.*::)/, "…::"),
        text => text.replace(/^.*::/, "…::"),
    ];
    return steps.reduce((text, step) => text.length > NAME_WIDTH ? step(text) : text, name);
}

// Code without a name is told apart by its module.
function functionName({function: name, module, activity}) {
    const unknown = /^\[unknown(?: (0x\w+))?\]$/.exec(name);
    if (!unknown || !module)
        return shortName(name ?? DASH);
    if (module.startsWith("["))
        return module;

    const where = baseName(module) + (unknown[1] ? `+${unknown[1]}` : "");
    return `${recording.waiting[activity] ?? "[unknown]"} ${where}`;
}

function lineName(place) {
    if (!place.file)
        return functionName(place);
    return baseName(place.file) + (place.line ? `:${place.line}` : "");
}

// A row of any table as a place.
function placeOf(row) {
    const loop = /^(.*):(\d+)(-\d+)?$/.exec(row.loop ?? "");
    return loop ? {...row, file: loop[1], line: Number(loop[2])} : row;
}

const isSameFunction = (a, b) => a.function === b.function && a.module === b.module;

function listingOf(place) {
    const all = (recording.listings ?? []).filter(each => isSameFunction(each, place));
    return all.find(each => each.file === place.file) ?? (place.line ? undefined : all[0]);
}

const sourceText = place => listingOf(place)?.rows
    .find(([line, , , , isLoop]) => line === place.line && !isLoop)?.[1]?.trim();

// `by` is the column that shades the source, if not the share.
function functionAddress(place, by = null) {
    return {function: place.function, module: place.module, file: listingOf(place)?.file ?? null,
            line: place.line ?? null, by};
}

// The text as a way to the place's source, or as mere text if the page does not have that.
const sourceLink = (text, place, by) =>
    listingOf(place) ? link(text, functionAddress(place, by)) : text;
