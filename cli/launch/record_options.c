#include "cli/launch/record_options.h"

#include "cli/common/options.h"
#include "probes/ledger.h"
#include "sampling/base/clock.h"

static gboolean choose_unwinding(lp_record_options *s, gboolean stacks, char *method,
                                 const char *size, GError **error)
{
    s->stack_bytes = LP_DEFAULT_STACK_BYTES;
    s->unwinding = stacks || method || size ? LP_UNWIND_DWARF : LP_NO_STACKS;
    if (!lp_parse_quantity("--stack-size", size, LP_SIZE, 1024, &s->stack_bytes, error))
        return FALSE;
    if (method && g_ascii_strcasecmp(g_strstrip(method), "fp") == 0)
        s->unwinding = LP_UNWIND_FP;
    else if (method && g_ascii_strcasecmp(method, "dwarf") != 0)
        LP_USAGE_ERROR(error, "--unwind takes dwarf or fp, not '%s'", method);
    if (!*error && s->stack_bytes > LP_MOST_STACK_BYTES)
        LP_USAGE_ERROR(error, "--stack-size %s is too large: the most is %dK", size,
                       LP_MOST_STACK_BYTES >> 10);
    return !*error;
}

static const char *conflict_in(const lp_record_options *s, const lp_launch_options *shared)
{
    gboolean attaches = lp_launch_attaches(shared), repeats = s->repeats > 1;
    const struct {
        gboolean holds;
        const char *text;
    } conflicts[] = {
        {s->rate_hz && s->period, "-F and -c both set the sampling rate; give one of them"},
        {s->topology && !s->simulate, "--topology chooses the caches of --simulate; give that too"},
        {s->simulate && (s->delay_ns || shared->duration || s->rotate_ns),
         "--simulate counts the whole run; leave out --delay, --duration and --rotate"},
        {s->simulate && shared->kernel, "--simulate cannot see the kernel; leave out --kernel"},
        {s->simulate && repeats, "--simulate gives the same counts each time; leave out --repeat"},
        {s->follow && (attaches || shared->launcher || shared->ranks || shared->pin),
         "with --follow the script starts its ranks; leave out -p, -a, --launcher, --ranks and "
         "--pin"},
        {s->follow && (s->simulate || repeats || s->rotate_ns || s->delay_ns || shared->duration),
         "--follow records one whole run; leave out --simulate, --repeat, --rotate, --delay and "
         "--duration"},
        {s->rotate_ns && repeats, "--rotate follows one run; leave out --repeat"},
        {s->repeats > LP_MAX_REPEATS,
         "--repeat is too large: the most is " G_STRINGIFY(LP_MAX_REPEATS)},
        {s->keep > 1e6, "--keep is too large: the most is 1000000"},
        {(s->keep || s->pprof) && !s->rotate_ns,
         "--keep and --pprof are for the periods of --rotate; give that too"},
        {attaches && (s->simulate || repeats),
         "what is running cannot be run again; leave out --simulate and --repeat"},
        {attaches && s->probes,
         "--heap, --io, --locks, --calls and --mpi need a program that lastprof starts"},
        {attaches && s->roofline,
         "--roofline would disturb what is running; run 'lastprof ceilings' when it has ended"},
        {attaches && !shared->pids && s->off_cpu,
         "--off-cpu follows a program or -p, not every process"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++)
        if (conflicts[i].holds)
            return conflicts[i].text;
    return NULL;
}

void lp_record_options_clear(lp_record_options *options)
{
    g_free(options->dir);
    g_free(options->followed);
    g_free(options->topology);
    g_free(options->simulate_into);
    g_free(options->simulated_in);
}

size_t lp_parse_record_options(char **argv, const lp_record_variant *variant,
                               lp_launch_options *shared, lp_record_options *s, GError **error)
{
    g_autofree char *max_size = NULL, *flush = NULL, *delay = NULL, *rate = NULL, *period = NULL;
    g_autofree char *unwind = NULL, *stack_size = NULL, *repeat = NULL, *rotate = NULL,
                    *keep = NULL, *overhead = NULL;
    *s = (lp_record_options){
        .max_bytes = LP_DEFAULT_MAX_BYTES, .repeats = 1, .has_summary = variant->then != NULL};
    gboolean stacks = FALSE, heap = FALSE, exact = FALSE, io = FALSE, locks = FALSE, calls = FALSE;
    gboolean mpi = FALSE;
    const GOptionEntry own[] = {
        LP_VALUE("frequency", 'F', &rate, "HZ",
                 "Samples a second and thread of the first event (1000)"),
        LP_VALUE("period", 'c', &period, "N", "Take a sample every N events instead"),
        LP_FLAG("stacks", 'g', &stacks, "Record each sample's call stack"),
        LP_VALUE("unwind", 0, &unwind, "METHOD",
                 "dwarf, or fp for code with frame pointers; implies -g"),
        LP_VALUE("stack-size", 0, &stack_size, "SIZE",
                 "How much of the stack dwarf can unwind (16K)"),
        LP_FLAG("off-cpu", 0, &s->off_cpu, "Record how long threads are blocked, and where"),
        LP_FLAG("heap", 0, &heap, "Sample allocations: their number, bytes, peak and leaks"),
        LP_FLAG("heap-exact", 0, &exact, "Record every allocation"),
        LP_FLAG("io", 0, &io, "Record the calls, bytes and time of I/O, per line and file"),
        LP_FLAG("locks", 0, &locks, "Record waits for locks"),
        LP_FLAG("calls", 0, &calls, "Count and time the calls of -finstrument-functions"),
        LP_FLAG("mpi", 0, &mpi, "Record the calls, bytes, peers and time of MPI, per line"),
        LP_FLAG("no-agents", 0, &s->no_agents, "Leave Python, Java, Node.js and Julia alone"),
        LP_FLAG("follow", 0, &s->follow,
                "Record the ranks of a script's srun and mpirun, on all nodes"),
        {"followed", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &s->followed, NULL, "LAUNCH"},
        LP_VALUE("delay", 0, &delay, "TIME", "Leave out the program's start-up"),
        LP_FLAG("data-addresses", 0, &s->data_addresses,
                "Sample which data is touched, for --by data"),
        LP_FLAG("simulate", 0, &s->simulate,
                "Run under Callgrind first, for instructions and misses"),
        LP_FLAG("simulate-in-place", 0, &s->simulate_in_place,
                "The same, but let both runs write the real files"),
        {"simulate-into", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &s->simulate_into, NULL,
         "DIR"},
        {"simulated-in", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &s->simulated_in, NULL,
         "DIR"},
        LP_VALUE("topology", 0, &s->topology, "XML_FILE", "Simulate that machine's caches"),
        LP_VALUE("output", 'o', &s->dir, "DIR",
                 "The recording's folder; %j is the job, %h the host"),
        LP_FLAG("force", 0, &s->force, "Replace another run's recording there"),
        LP_VALUE("max-size", 0, &max_size, "SIZE", "The limit of samples, and of copies (256M)"),
        LP_VALUE("flush", 0, &flush, "TIME", "How often to write samples to disk (1s)"),
        LP_VALUE("repeat", 0, &repeat, "N", "Run N times, so that diff knows the noise"),
        LP_VALUE("rotate", 0, &rotate, "TIME", "Close a complete period this often"),
        LP_VALUE("keep", 0, &keep, "N", "Delete all but the last N periods"),
        LP_FLAG("pprof", 0, &s->pprof, "Write each period as pprof too"),
        LP_VALUE("max-overhead", 0, &overhead, "PERCENT",
                 "Sample more rarely when the cost passes this"),
        {0},
    };
    lp_syntax syntax = {
        "-- PROGRAM [ARGUMENTS]", variant->purpose, {shared->entries, own, variant->more_options}};
    size_t first = lp_parse_up_to_program(&syntax, argv, error);
    s->no_source = *variant->no_source;
    s->roofline = variant->roofline && *variant->roofline;
    s->simulate |= s->simulate_in_place;
    s->probes = (heap || exact ? LP_PROBE_HEAP : 0) | (exact ? LP_PROBE_EXACT : 0) |
                (io ? LP_PROBE_IO : 0) | (locks ? LP_PROBE_LOCKS : 0) |
                (calls ? LP_PROBE_CALLS : 0) | (mpi ? LP_PROBE_MPI : 0);
    gboolean valid =
        first && choose_unwinding(s, stacks, unwind, stack_size, error) &&
        lp_parse_quantity("--max-size", max_size, LP_SIZE, LP_LEAST_MAX_BYTES, &s->max_bytes,
                          error) &&
        lp_parse_quantity("--flush", flush, LP_TIME, 10 * LP_MS, &s->flush_ns, error) &&
        lp_parse_quantity("--delay", delay, LP_TIME, 0, &s->delay_ns, error) &&
        lp_parse_quantity("-F", rate, LP_RATE, 0.1, &s->rate_hz, error) &&
        lp_parse_quantity("-c", period, LP_NUMBER, 1, &s->period, error) &&
        lp_parse_quantity("--repeat", repeat, LP_NUMBER, 1, &s->repeats, error) &&
        lp_parse_quantity("--rotate", rotate, LP_TIME, 100 * LP_MS, &s->rotate_ns, error) &&
        lp_parse_quantity("--keep", keep, LP_NUMBER, 1, &s->keep, error) &&
        lp_parse_quantity("--max-overhead", overhead, LP_PERCENT, 0.01, &s->most_overhead_percent,
                          error);
    const char *problem = valid ? conflict_in(s, shared) : NULL;
    if (problem)
        LP_USAGE_ERROR(error, "%s", problem);
    return valid && !problem ? first : 0;
}
