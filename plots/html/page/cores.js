// The sampled CPUs, each within its core, cache, NUMA node, package and host.
const MOST_CPUS_WITH_FIGURES = 128;

// A column, and what goes before its value in a box's title.
const MACHINE_LEVELS = [["host", ""], ["package", "package "], ["numa", "NUMA node "], ["l3", "L3 "],
                        ["core", null]];

function coresView(table) {
    const rows = rowsOf(table), most = largest(rows.map(row => row.percent));
    const cellsByHost = [];

    function cpu(row) {
        const part = most ? row.percent / most : 0;
        const cell = html("div", {class: classes("cpu", part > 0.6 && "bright"),
                                  style: `background: ${shade(part)}`},
            row.cpu ?? "unknown CPU",
            rows.length <= MOST_CPUS_WITH_FIGURES && html("b", {}, percent(row.percent)));
        cellsByHost.at(-1).push(cell);
        return tipped(cell, [isKnown(row.cpu) && `CPU ${row.cpu}`, isKnown(row.core) && `core ${row.core}`,
                             `${percent(row.percent)} of ${recording.event}`,
                             isKnown(row.ipc) && `IPC ${figure(row.ipc, 2)}`].filter(Boolean).join(", "));
    }

    function boxes(within, depth) {
        if (depth === MACHINE_LEVELS.length)
            return within.map(cpu);

        const [key, prefix] = MACHINE_LEVELS[depth];
        return Array.from(groupBy(within, key), ([name, group]) => {
            if (depth === 0)
                cellsByHost.push([]);
            const content = boxes(group, depth + 1);
            if (name === null)
                return content;
            return html("div", {class: `box ${key}`},
                        prefix !== null && html("small", {}, prefix + name), html("div", {}, content));
        });
    }

    const machine = html("div", {class: "machine"}, boxes(rows, 0));
    return [
        html("div", {class: "tools"}, note(`Each sampled CPU's share of ${recording.event}`),
             scale("0", percent(most))),
        navigable(machine, cellsByHost, "Map of the CPUs"),
        table.total > rows.length && note(`These are the first ${figure(rows.length)}; cores.csv has all.`),
    ];
}
