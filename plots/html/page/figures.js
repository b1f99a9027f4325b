// Numbers as text.
const DASH = "–";

const numberFormats = [];

function figure(value, decimals = 0) {
    numberFormats[decimals] ??= new Intl.NumberFormat(
        "en-US", {minimumFractionDigits: decimals, maximumFractionDigits: decimals});
    return isKnown(value) ? numberFormats[decimals].format(value) : DASH;
}

const percent = value => isKnown(value) ? `${figure(value, 1)}%` : DASH;
const seconds = value => isKnown(value) ? `${figure(value, 3)} s` : DASH;
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

const UNITS = {
    ns: {base: 1000, names: ["ns", "µs", "ms", "s"]},
    bytes: {base: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"]},
    large: {base: 1000, names: ["", "k", "M", "G", "T", "P"]},
};
const LEAST_LARGE_COUNT = 1e7;

// With three digits or so. `unit` is a key of UNITS.
function amount(value, unit) {
    if (!value)
        return figure(value);

    const {base, names} = UNITS[unit];
    const power = Math.max(0, names.findLastIndex((_, i) => Math.abs(value) >= base ** i));
    const scaled = value / base ** power;
    const decimals = Number.isInteger(scaled) ? 0 : [10, 100].filter(limit => scaled < limit).length;
    return `${figure(scaled, decimals)} ${names[power]}`;
}

function cellText(column, value) {
    if (column.text || column.key)
        return String(value ?? DASH);
    if (column.share)
        return percent(value);
    if (column.unit === "ns" || column.unit === "bytes")
        return amount(value, column.unit);
    if (value >= LEAST_LARGE_COUNT)
        return amount(value, "large");

    // A small ratio must not read 0.00.
    const isSmall = column.ratio && value > 0 && value < 10 ** -column.decimals;
    return figure(value, isSmall ? Math.min(5, -Math.floor(Math.log10(value))) : column.decimals);
}
