// Draws the page, and keeps it in step with the address, the window and the printer.
const root = document.documentElement, main = document.querySelector("main");
const chooser = document.getElementById("selection");

function measureSection() {
    const content = html("div"), section = html("section", {}, content);
    main.append(section);
    const width = content.clientWidth;
    section.remove();
    return Math.max(width, LEAST_CHART_WIDTH);
}

function drawPage() {
    if (!medium.isPaper)
        medium.width = measureSection();
    drawnFor = sectionsAddress();
    printedColumns.clear();
    hideTip();

    const shown = SECTIONS.map(section => ({...section, content: section.view()})).filter(each => each.content);
    refill(main, shown.map(({id, title, scope = ofWholeRun, content}) =>
        html("section", {id, tabindex: -1}, title && html("h2", {}, title, scope()), content)));
    refill(document.querySelector("nav"), shown.map(({id, title, short}) =>
        link(short ?? title, {at: id}, {class: null})));

    chooser.value = chosen()?.name ?? "";
    root.style.scrollPaddingTop = `${document.querySelector("header").offsetHeight + 12}px`;
}

// The Tab key then goes on from there, unless the reader is still choosing.
function goToSection() {
    const section = [...main.children].find(each => each.id === addressed("at"));
    section?.scrollIntoView();
    if (document.activeElement !== chooser)
        section?.focus({preventScroll: true});
}

async function showAddress(shouldScroll) {
    // After a reload, a browser may give up its old position while the page is still empty.
    const isDrawnLate = drawnFor === null && Boolean(chosen());
    while (chosen() && !chosen().code)
        await unpackChoice(chosen());

    if (drawnFor !== sectionsAddress())
        drawPage();
    if (shouldScroll || (isDrawnLate && scrollY === 0))
        goToSection();
    showFunction();
}

// An entry that the page has not marked is new to it. In the others, the browser knows how far the
// reader had scrolled.
function arrive() {
    const isNew = history.state === null;
    history.replaceState({}, "");
    showAddress(isNew);
}

function drawFor(isPaper) {
    medium.isPaper = isPaper;
    drawPage();
}

document.title = `${recording.command} · lastprof`;
root.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
});

fillChooser(chooser);
addEventListener("popstate", arrive);
addEventListener("beforeprint", () => drawFor(true));
addEventListener("afterprint", () => drawFor(false));
addEventListener("resize", () => {
    if (!medium.isPaper && measureSection() !== medium.width)
        drawPage();
});
arrive();
