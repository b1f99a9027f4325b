// The sortable tables of index.html, and the annotated source that their rows lead to.
const FIRST_ROWS = 12, MORE_ROWS = 200;

// `place` has a function and a module, and may have a file and a line.
function listingOf(place) {
    const all = (recording.listings ?? []).filter(
        each => each.function === place.function && each.module === place.module);
    return all.find(each => each.file === place.file) ?? (place.line ? undefined : all[0]);
}

function placeOf(row) {
    const loop = /^(.*):(\d+)(-\d+)?$/.exec(row.loop ?? "");
    return loop ? {...row, file: loop[1], line: Number(loop[2])} : row;
}

// `measure` is the column that shades the lines, if the listing has it.
function showSource(listing, wantedLine, measure) {
    const described = Object.assign({}, ...recording.topics.map(topic => topic.values));
    const margin = listing.margin.map(column => ({...column, ...described[column.name]}));
    const lead = [measure, "percent_inclusive", "percent"]
        .map(wanted => margin.findIndex(({name}) => name === wanted)).find(index => index >= 0);
    const shareOf = row => row[2]?.[lead] ?? 0;
    const most = Math.max(...listing.rows.map(shareOf));
    const wanted = listing.rows.find(row => wantedLine ? row[0] === wantedLine
                                                       : shareOf(row) === most);
    const deepest = Math.max(...listing.rows.map(row => row[3]));
    const remarkRow = (text, depth) => html("tr", {class: "remark", style: "--heat: 0"},
        html("td", {colspan: margin.length + 1}),
        html("td", {class: "text"}, html("span", {class: "nest"}, "│".repeat(depth).padEnd(deepest + 1)), text));
    const rows = listing.rows.map(row => {
        const [line, text, values, depth, isLoop, remarks = []] = row;
        const own = html("tr", {class: isLoop ? "loop" : row === wanted ? "wanted" : null,
                           style: `--heat: ${most ? shareOf(row) / most : 0}`},
            margin.map((column, i) => html("td", {}, values && cellText(column, values[i]))),
            html("td", {class: "number"}, line || null),
            html("td", {class: "text"},
                 html("span", {class: "nest"},
                      ("│".repeat(depth - isLoop) + (isLoop ? "┌" : "")).padEnd(deepest + 1)),
                 text ?? (line ? "" : "(no line information)")));
        return [own, remarks.map(remark => remarkRow(remark, depth))];
    });
    const dialog = document.getElementById("source");
    dialog.replaceChildren(
        html("div", {class: "head"},
             html("div", {}, html("h2", {}, listing.function),
                  note(`${percent(listing.percent)} of ${recording.event} in its own lines · ` +
                       listing.file),
                  listing.notes.map(text => note(text)),
                  listing.omitted > 0 && note(`${figure(listing.omitted)} rows are left out; `,
                                              "lastprof annotate shows the function."),
                  recording.skid && note("In code that was not decoded, a sample stays a few instructions after its cause.")),
             button("Close (Esc)", () => dialog.close())),
        html("div", {class: "scroll", tabindex: 0, autofocus: ""}, html("table", {},
             html("thead", {}, html("tr", {},
                  [...margin.map(titleOf), "line", ""].map(text => html("th", {}, text)))),
             html("tbody", {}, rows))));
    dialog.showModal();
    dialog.querySelector(".wanted")?.scrollIntoView({block: "center"});
}

// The text as a way to the place's source, if the page has that.
function sourceLink(text, place, measure) {
    const listing = listingOf(place);
    return listing ? button(text, () => showSource(listing, place.line, measure), {class: "link"})
                   : text;
}

const sourceText = row => listingOf(row)?.rows.find(each => each[0] === row.line)?.[1]?.trim();

const samplesText = count => typeof count === "number" ? `${figure(count)} samples` : null;

function valueCell(column, row, ranking, most) {
    const name = column.name, value = row[name], text = cellText(column, value);
    const sampled = name === "percent" ? recording.column : name;
    if (name === ranking)
        return html("td", {class: "share", title: samplesText(row[`${sampled}_samples`])},
                    html("div", {}, html("span", {}, text),
                    html("i", {class: row.activity ?? "compute",
                               style: `--part: ${most ? value / most : 0}`})));
    const low = row[`${name}_low`] ?? null;
    const title = low !== null ? `95% interval: ${figure(low, 2)} to ${figure(row[`${name}_high`], 2)}`
                : samplesText(row[`${name}_samples`]);
    return html("td", {title}, text);
}

function nameCell(column, row, lead, ranking) {
    const value = row[column.name];
    let text = cellText(column, value);
    if (["file", "module", "loop", "script_file"].includes(column.name))
        text = baseName(text);
    if (column.name === lead && lead === "file" && value === null && row.module)
        text = baseName(row.module);
    if (column.name === "file" && row.line)
        text += `:${row.line}`;
    return html("td", {class: `name ${column.name === lead ? "lead" : column.name}`, title: value},
                column.name === lead ? sourceLink(text, placeOf(row), ranking === "percent" ? null : ranking)
                                     : text);
}

// `name` is that of the CSV file with all rows, `lead` the column that names a row, and `ranking`
// the one that the rows are sorted by.
function tableView(name, lead, table = recording[name], ranking = "percent") {
    const rows = rowsOf(table).filter(row => name !== "loops" || row.loop !== null);
    // What another column says already.
    const repeated = ["line", lead === "file" && "module",
                      recording.column === "cpu_clock" && ["cpu_clock", "cpu_clock_inclusive"],
                      rows.every(row => row.activity === "compute") && "activity"].flat();
    const all = table.columns.filter(column => !column.qualifies && !repeated.includes(column.name));
    if (lead === "file") {
        rows.forEach(row => row.source = sourceText(row) ?? null);
        all.push({name: "source", text: true});
    }
    const isName = column => column.text || column.key;
    const measured = all.filter(column => rows.some(row => row[column.name] !== null));
    const unmeasured = all.filter(column => !isName(column) && !measured.includes(column) &&
                                            !column.inclusive);
    const order = column => [
        column.name === lead, column.share || Boolean(column.unit),
        ["cause", "access"].includes(column.name),
        name === "loops" && column.name === "function",
        column.ratio && !column.inclusive || column.name === "data",
        ["function", "source"].includes(column.name), !isName(column), true].indexOf(true);
    const columns = measured.sort((a, b) => order(a) - order(b) || (a.place ?? 0) - (b.place ?? 0));
    const most = Math.max(...rows.map(row => row[ranking] ?? 0));
    const texts = new Map(rows.map(row => [row, [...columns.filter(isName).map(c => row[c.name]),
        row.line && `${row.file}:${row.line}`].join("\n").toLowerCase()]));

    let limit = FIRST_ROWS;
    const body = html("tbody"), count = html("span", {class: "note", role: "status"});
    const search = html("input", {type: "search", placeholder: "Search",
                                  "aria-label": `Search ${name}`, oninput: draw});
    const more = button("Show more", () => { limit += MORE_ROWS; draw(); });
    const heads = columns.map(column => html("th", {
        class: isName(column) || column.name === ranking ? "name" : null,
        "aria-sort": column.name === ranking ? "descending" : null,
    }, button(titleOf(column), () => sort(column))));

    function sort(column) {
        const head = heads[columns.indexOf(column)], before = head.getAttribute("aria-sort");
        const rising = before ? before === "descending" : isName(column);
        heads.forEach(each => each.removeAttribute("aria-sort"));
        head.setAttribute("aria-sort", rising ? "ascending" : "descending");
        rows.sort((left, right) => {
            const a = left[column.name], b = right[column.name];
            if (a === null || b === null)
                return (a === null) - (b === null);
            const rise = column.text ? a.localeCompare(b, "en", {numeric: true}) : a - b;
            return (rising ? 1 : -1) * (rise || (column.name === "file" && left.line - right.line));
        });
        draw();
    }

    function draw() {
        const wanted = search.value.trim().toLowerCase();
        const found = rows.filter(row => texts.get(row).includes(wanted));
        body.replaceChildren(...found.slice(0, limit).map(row => html("tr", {}, columns.map(
            column => isName(column) ? nameCell(column, row, lead, ranking)
                                     : valueCell(column, row, ranking, most)))));
        count.textContent = `${figure(Math.min(limit, found.length))} of ${figure(found.length)}`;
        more.hidden = found.length <= limit;
    }

    draw();
    return [
        html("div", {class: "tools"}, search, count, more),
        html("div", {class: "scroll"},
             html("table", {}, html("thead", {}, html("tr", {}, heads)), body)),
        cutNote(table, name),
        name === "functions" && unmeasured.length > 0 &&
            note(`No figures for ${unmeasured.map(titleOf).join(", ")}.`),
    ];
}
