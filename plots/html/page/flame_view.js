// The flame graph of flame.js, with its state in the address and with links to its functions.
const LISTED_MATCHES = 8;

// A frame has only its function's name.
function functionLinks(name) {
    const text = shortName(name), place = CALLED_BY_NAME.get(name)?.[0];
    if (!place)
        return text;
    return listingOf(place) ? sourceLink(text, place) : [text, " ", !medium.isPaper && callersLink(place)];
}

function flameView(data) {
    const chart = svg("svg"), toolbar = html("div", {class: "tools"});
    const zoomed = note(), matched = html("ul", {class: "legend matches"});

    const showZoomed = (number, name) => refill(zoomed, number > 0 && ["Zoomed to ", functionLinks(name)]);

    function onZoom(number, name) {
        remember({zoom: number || null});
        showZoomed(number, name);
    }

    function onSearch(text, matches) {
        if (text !== (addressed("flame.find") ?? ""))
            remember({"flame.find": text}, {isSlight: true});

        const others = matches.length - LISTED_MATCHES;
        refill(matched,
               matches.slice(0, LISTED_MATCHES).map(match => html("li", {},
                   html("b", {}, percent(match.percent)), html("span", {}, functionLinks(match.name)))),
               others > 0 && html("li", {}, `and ${figure(others)} more`));
    }

    const zoom = Number(addressed("zoom"));
    drawFlame(chart, data, {toolbar, zoom, search: addressed("flame.find"), onZoom, onSearch});
    const title = chart.querySelectorAll(".frames title")[zoom];
    if (title)
        showZoomed(zoom, title.textContent.split("\n")[0]);

    return [toolbar, matched, html("div", {class: "scroll flame"}, chart), zoomed,
            note("Callers are above their callees. Only the heaviest calls are drawn.")];
}
