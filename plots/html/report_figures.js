// A section for each figure that has no view of its own: gnuplot's drawing, and its table.
for (const {name, caption, image, csv, table} of recording.figures) {
    const ranking = table.columns.find(column => column.name === "percent")?.name ?? null;
    const section = html("section", {id: name}, html("h2", {}, caption),
        image && html("img", {src: image, alt: caption, style: "max-width: 100%"}),
        tableView(csv, table.columns[0].name, table, ranking));

    // The notes on quality stay last.
    document.querySelector("main").insertBefore(section, document.getElementById("quality"));
    document.querySelector("nav").insertBefore(html("a", {href: `#${name}`}, caption),
                                               document.querySelector('nav [href="#quality"]'));
}
