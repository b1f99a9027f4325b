// What each column is called, what it means, and why a cell of it may be empty.
const TITLES = new Map(Object.entries({
    percent: "share",
    percent_inclusive: "with callees",
    seconds_est: "CPU s (est.)",
    gflops_est: "GFLOP/s (est.)",
    gb_per_s_est: "GB/s (est.)",
    off_cpu_ns: "blocked",
    max_rss_bytes: "peak memory",
    mpi_ns: "time in MPI",
    mpi_wait_ns: "waiting",
    mpi_transfer_ns: "transfer",
}));

function titleOf({name, label}) {
    return label ?? TITLES.get(name) ?? name
        .replace(/_seconds/, " s").replace(/_est$/, " (est.)").replace(/_ns(?=$|_)/, " time")
        .replace(/_inclusive$/, " with callees").replace(/_sim\b/, " (simulated)")
        .replaceAll("_", " ")
        .replace(/\b(ipc|cpi|mpki|mpi|cpu|gpu|l1d|l[123]|llc|dtlb)\b/g, word => word.toUpperCase())
        .replace("openmp", "OpenMP");
}

// A style with which a long title takes two or three lines, not one for each word.
const titleRoom = column => `min-width: ${Math.floor(titleOf(column).length / 2.2)}ch`;

const ofSlots = what => `The part of the core's pipeline slots, from 0 to 1, that ${what}.`;

// By a column's name without _est, _sim or _inclusive.
const MEANINGS = new Map(Object.entries({
    function: "The function whose code ran. Code inlined from a library's header counts for its caller.",
    file: "The source file, and the line if the row is one.",
    line: "The number of the line. Follow it for an address that leads here.",
    source: "The text of the line.",
    module: "The program or library that holds the code.",
    activity: "Whether the time is the program's own work, or waiting in a library.",
    callers: "Leads to the functions that call it, and those that it calls.",
    percent: `Its own part of the ${recording.event}, without what it calls.`,
    seconds: "The CPU time that the share stands for, of all threads together.",
    cycles: "Clock cycles of the core.",
    instructions: "Instructions that were completed.",
    ipc: "Instructions per cycle. Below about 1, the core mostly waits.",
    cpi: "Cycles per instruction.",
    cache_misses: "Accesses that missed the last cache that this CPU counts.",
    branch_misses: "Branches that the core predicted wrongly.",
    page_faults: "Pages that the kernel had to map, mostly on their first use.",
    latency: "The mean cycles that a sampled load took.",
    retiring: ofSlots("did useful work"),
    bad_speculation: ofSlots("went to work which was thrown away"),
    frontend_bound: ofSlots("had no instruction ready"),
    backend_bound: ofSlots("waited for data or for an execution unit"),
    smt_contention: ofSlots("the core's other thread took"),
    heavy_operations: ofSlots("did instructions of several operations"),
    light_operations: ofSlots("did instructions of one operation"),
    branch_mispredicts: ofSlots("were lost to wrongly predicted branches"),
    machine_clears: ofSlots("were lost to flushes with other causes than branches"),
    fetch_latency: ofSlots("were empty because no instruction arrived"),
    fetch_bandwidth: ofSlots("were empty because too few instructions arrived"),
    memory_bound: ofSlots("waited for caches or memory"),
    core_bound: ofSlots("waited for an execution unit or an earlier result"),
    branch_share: "Branches per instruction.",
    vector_share: "The part of the floating-point operations that were in vectors.",
    vector_uop_share: "The part of the floating-point micro-operations that were vector ones.",
    memory_gb_per_s: "Gigabytes a second that were read from memory.",

    loop: "The lines of the loop statement, or else the addresses of its code.",
    depth: "1 for an outermost loop, 2 for one within that, and so on.",
    vector_bits: "The width of its widest vector; 0 for a scalar loop.",
    arithmetic: "Whether it calculates with floating-point numbers, or only with integers.",
    cause: "What was found to hold the loop back.",
    access: "Its worst way through memory: unit steps, strided, indirect, or a chase of pointers.",
    stride_bytes: "The largest step between neighbouring elements of one array.",
    trip_count: "Iterations for each entry into the loop.",
    footprint_bytes: "The bytes of the cache lines that one entry touches.",
    flops_per_iteration: "Floating-point operations in one pass through the compiled loop.",
    bytes_per_iteration: "The bytes that one such pass loads and stores.",
    flops_per_byte: "Floating-point operations for each byte loaded or stored.",
    iterations: "Passes through the compiled loop, in all threads.",
    cycles_per_iteration: "The cycles that one pass took.",
    least_cycles_per_iteration: "The cycles that one pass would take with all its data in L1.",
    gflops: "Billions of floating-point operations a second, in one thread.",
    gb_per_s: "Gigabytes a second that one thread loads and stores.",

    rank: "The rank's number in its job.",
    host: "The node that it ran on.",
    binding: "The CPUs that it was allowed to run on.",
    compute_seconds: "CPU time in the program's own work.",
    mpi_seconds: "CPU time in MPI, most of which is waiting.",
    openmp_seconds: "CPU time that threads spent waiting in OpenMP.",
    gpu_wait_seconds: "CPU time spent waiting for a GPU.",
    kernel_seconds: "CPU time in the kernel.",
    pool_wait_seconds: "CPU time that threads spent waiting in a library's thread pool.",
    lastprof_seconds: "CPU time in lastprof's own probes.",
    elapsed_mpi_seconds: "The elapsed time in MPI, whether spinning or asleep.",
    elapsed_seconds: "Elapsed time between start-up and finalisation.",
    outside_mpi_seconds: "The elapsed time outside MPI, which the load balance compares.",
    useful_seconds: "The elapsed time in which its mean thread did useful work.",
    max_rss_bytes: "The peak resident size of its largest process.",
    cpu_share: "Its time on a CPU, as a part of the time that it wanted one.",

    mpi_call: "The function of MPI that was called.",
    message_size: "The class of sizes, in bytes, that the call's data falls into.",
    mpi_calls: "How many calls of MPI were made.",
    mpi_ns: "The elapsed time in those calls, of all ranks together.",
    mpi_wait_ns: "The time in a call before the last rank that it needed had come.",
    mpi_transfer_ns: "The rest of the time in the call.",
    mpi_sent_messages: "Point-to-point messages and one-sided writes that were started.",
    mpi_sent_bytes: "The data that was sent.",
    mpi_received_bytes: "The data that was received.",
    caused_wait_ns: "How long other ranks waited because a late rank was running this line.",

    script_function: "The function of the script that was running.",
    script_file: "The file that defines it.",
    off_cpu_ns: "The time that threads were blocked here.",
    alloc_bytes: "The bytes allocated here, in the whole run.",
    alloc_count: "The blocks allocated here.",
    peak_bytes: "What it held when the heap was at its largest.",
    leaked_bytes: "What was allocated here and never freed.",
    path: "The file that was read or written.",
    io_ns: "The elapsed time in input and output.",
    io_calls: "The calls of input and output.",
    read_bytes: "The bytes that were read.",
    write_bytes: "The bytes that were written.",
    data: "The lock or variable.",
    lock_wait_ns: "The time spent waiting for the lock.",
    lock_waits: "How often the lock had to be waited for.",
    calls: "How often the function was called.",
    call_ns: "The elapsed time in those calls.",
}));

// For the families of metrics, and for events of any name.
function generalMeaning(column, name) {
    const subject = titleOf({name: name.replace(/_(mpki|miss_ratio|stall_share)$/, "")});
    if (name.endsWith("_mpki"))
        return `Misses per 1,000 instructions: ${subject}.`;
    if (name.endsWith("_miss_ratio"))
        return `The part of the attempts that missed, from 0 to 1: ${subject}.`;
    if (name.endsWith("_stall_share"))
        return `The part of the cycles, from 0 to 1, in which the core stalled for: ${subject}.`;
    if (column.ratio)
        return `The metric ${name}, worked out from the row's events.`;
    if (column.key || column.text)
        return `The row's ${subject}.`;
    return `The row's amount of the event ${name}, scaled up from its samples.`;
}

function meaningOf(column) {
    if (column.meaning)
        return column.meaning;
    if (column.name === "percent_inclusive")
        return `Its part of the ${recording.event}, with all that it calls.`;

    const name = column.name.replace(/_inclusive$/, "").replace(/_(est|sim)$/, "");
    return [
        MEANINGS.get(name) ?? generalMeaning(column, name),
        column.inclusive && "This includes all that it calls.",
        column.name.endsWith("_sim") && "It is simulated, not measured.",
        column.name.endsWith("_est") && "It is an estimate.",
    ].filter(Boolean).join(" ");
}

const NO_ITERATIONS = "the loop's iterations could not be read from its samples";
const NO_DECODING = "the loop was too cold to be studied, or its instructions do not tell";

// By a column's name.
const DASH_REASONS = new Map(Object.entries({
    file: "the code has no line information",
    function: "the code has no name",
    source: "the page does not hold this line's text",
    cause: "no rule holds for the loop",
    access: NO_DECODING,
    stride_bytes: "no step through an array is known",
    flops_per_iteration: NO_DECODING,
    bytes_per_iteration: NO_DECODING,
    flops_per_byte: NO_DECODING,
    trip_count_est: NO_ITERATIONS,
    footprint_bytes_est: NO_ITERATIONS,
    iterations_est: NO_ITERATIONS,
    cycles_per_iteration_est: NO_ITERATIONS,
    gflops_est: "the operations or the iterations are not known",
    gb_per_s_est: NO_ITERATIONS,
    least_cycles_per_iteration_est: "only hot loops without calls or inner branches are modelled",
    ipc_est: "the code has too few samples, or the simulation did not run it alike",
}));

function whyDash(column) {
    if (DASH_REASONS.has(column.name))
        return DASH_REASONS.get(column.name);
    if (column.text || column.key)
        return "it is not known for this row";
    if (column.ratio)
        return `the row has too few samples for a ratio, which takes ${recording.leastSamples}, ` +
               "or an event was not measured there";
    return "it was not measured for this row";
}

// It also explains the dashes of the columns in `dashed`.
const glossary = (columns, dashed = []) => html("dl", {class: "glossary"}, columns.map(column => [
    html("dt", {}, titleOf(column)),
    html("dd", {}, meaningOf(column), dashed.includes(column) && ` A dash: ${whyDash(column)}.`)]));

const MOST_NAMED_COLUMNS = 3;

// The sentences that say why the dashes of these columns are dashes.
function dashNotes(columns) {
    const reasons = columns.map(column => ({title: titleOf(column), reason: whyDash(column)}));
    return Array.from(groupBy(reasons, "reason"), ([reason, alike]) => {
        const named = alike.slice(0, MOST_NAMED_COLUMNS).map(each => each.title).join(", ");
        return `A dash under ${named}${alike.length > MOST_NAMED_COLUMNS ? " and the like" : ""}: ${reason}. `;
    });
}
