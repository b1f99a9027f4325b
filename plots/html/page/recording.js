// The data that plots/html/html.c has put into the page.
const recording = JSON.parse(document.getElementById("data").textContent);

// Undoes lp_html_pack.
function unpack(text) {
    const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
}

// The rows of a table as objects, by column name; none for a table that is missing.
function rowsOf(table) {
    const asObject = row => Object.fromEntries(table.columns.map(({name}, i) => [name, row[i]]));
    return table ? table.rows.map(asObject) : [];
}

function groupBy(rows, key) {
    const groups = new Map();
    for (const row of rows) {
        if (!groups.has(row[key]))
            groups.set(row[key], []);
        groups.get(row[key]).push(row);
    }
    return groups;
}

const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const largest = numbers => numbers.reduce((most, number) => Math.max(most, number ?? 0), 0);
const isKnown = value => value !== null && value !== undefined;
