// What the sections of index.html share. Text enters the page only as text nodes and attributes.
const recording = JSON.parse(document.getElementById("data").textContent);
const DASH = "–";
const ACTIVITIES = {compute: "compute", mpi: "MPI", openmp: "OpenMP", gpu_wait: "GPU wait",
                    kernel: "kernel", pool_wait: "thread pools", lastprof: "lastprof",
                    blocked: "blocked", gc: "garbage collection"};

// Attributes named on… are listeners. Children may be nested arrays; null and false are skipped.
function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (name.startsWith("on"))
            element.addEventListener(name.slice(2), value);
        else if (value !== null)
            element.setAttribute(name, value);
    }
    element.append(...children.flat(Infinity).filter(child => child || child === 0));
    return element;
}

const html = (tag, attributes = {}, ...children) =>
    fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (...text) => html("p", {class: "note"}, text);
const button = (text, onclick, attributes = {}) =>
    html("button", {type: "button", onclick, ...attributes}, text);

const formats = [];
function figure(value, decimals = 0) {
    formats[decimals] ??= new Intl.NumberFormat("en-US", {minimumFractionDigits: decimals,
                                                          maximumFractionDigits: decimals});
    return value === null || value === undefined ? DASH : formats[decimals].format(value);
}

const percent = value => value === null ? DASH : `${figure(value, 1)}%`;
const seconds = value => value === null ? DASH : `${figure(value, 3)} s`;
const UNITS = {ns: [1000, "ns", "µs", "ms", "s"], bytes: [1024, "B", "KiB", "MiB", "GiB", "TiB"]};
function amount(value, unit) {
    if (!value || !UNITS[unit])
        return figure(value);
    const [base, ...names] = UNITS[unit];
    const power = Math.max(0, names.findLastIndex((_, i) => Math.abs(value) >= base ** i));
    const scaled = value / base ** power;
    const decimals = Number.isInteger(scaled) ? 0 : scaled < 10 ? 2 : scaled < 100 ? 1 : 0;
    return `${figure(scaled, decimals)} ${names[power]}`;
}

const baseName = path => path.slice(path.lastIndexOf("/") + 1);
const TITLES = {percent: "share", percent_inclusive: "with callees", seconds_est: "CPU s (est.)",
                gflops_est: "GFLOP/s (est.)", gb_per_s_est: "GB/s (est.)"};
const titleOf = ({name, label}) => label ?? TITLES[name] ?? name
    .replace(/^off_cpu_ns(?=$|_inclusive$)/, "blocked s")
    .replace(/_seconds_est$/, " s (est.)").replace(/_est$/, " (est.)")
    .replace(/_inclusive$/, " (incl.)").replace(/_sim\b/, " (simulated)").replaceAll("_", " ")
    .replace(/\b(ipc|mpki|mpi|cpu|gpu|l1d|llc)\b/g, word => word.toUpperCase())
    .replace("openmp", "OpenMP");
const cellText = (column, value) =>
    column.share ? percent(value) :
    column.unit ? amount(value, column.unit) :
    column.about === "off_cpu_ns" && value !== null ? figure(value / 1e9, 3) :
    column.text || column.key ? String(value ?? DASH) : figure(value, column.decimals);

// The rows of a table as objects, by column name.
const rowsOf = table =>
    table.rows.map(row => Object.fromEntries(table.columns.map(({name}, i) => [name, row[i]])));

const cutNote = ({rows, total}, name) => total > rows.length &&
    note(`The page holds the first ${figure(rows.length)} of ${figure(total)} rows; `,
         `${name}.csv has all.`);

function groupBy(rows, key) {
    const groups = new Map();
    for (const row of rows)
        (groups.get(row[key]) ?? groups.set(row[key], []).get(row[key])).push(row);
    return groups;
}

// From 0 to 1.
const heat = part => `color-mix(in oklab, var(--hot) ${(100 * Math.min(part, 1)).toFixed(1)}%, var(--cold))`;

const scale = (low, high) =>
    html("span", {class: "scale"}, low, html("i"), high);

const tip = document.getElementById("tip");

// Attributes that show a text beside an element that is pointed at or has the focus.
function tipped(text) {
    const show = event => showTip(event.currentTarget, text);
    const hide = () => tip.hidden = true;
    return {onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide};
}

function showTip(element, text) {
    const box = element.getBoundingClientRect();
    tip.textContent = text;
    tip.hidden = false;
    tip.style.left = `${Math.max(8, Math.min(box.left, innerWidth - tip.offsetWidth - 24))}px`;
    const below = box.bottom + 6;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below
                                                              : box.top - tip.offsetHeight - 6}px`;
}

// Makes a chart one stop of the Tab key, within which the arrow keys move over `rows` of cells.
function navigable(chart, rows, label) {
    let y = 0, x = 0;
    const steps = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1]};
    const within = (index, list) => Math.max(0, Math.min(index, list.length - 1));
    return fill(chart, {
        tabindex: 0, role: "group", "aria-label": `${label}. The arrow keys read its cells.`,
        onkeydown(event) {
            if (!steps[event.key])
                return;
            event.preventDefault();
            const [down, right] = event.target === chart ? [0, 0] : steps[event.key];
            y = within(y + down, rows);
            x = within(x + right, rows[y]);
            rows[y][x].setAttribute("tabindex", -1);
            rows[y][x].focus();
        },
    }, []);
}
