#include "cli/common/perf_options.h"

/* Appends our options for a value. FALSE if there are none for it. */
typedef gboolean translator(const char *value, GPtrArray *words);

/* Exactly one of `ours`, `is_operand` and `translate` is set, or else only `advice`. */
struct lp_perf_option {
    const char *commands, *names; /* each between spaces */
    const char *ours;             /* the value follows a final '='; "" if it is so anyway */
    const char *unit;             /* of perf's bare number */
    gboolean is_operand;
    translator *translate;
    const char *advice;
    const char *only_for; /* the name is ours too, so this pattern must match the value */
};

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* dwarf[,BYTES] or fp */
static gboolean translate_call_graph(const char *value, GPtrArray *words)
{
    if (!matches("^ *(fp|dwarf *(,.+)?) *$", value))
        return FALSE;

    g_auto(GStrv) parts = g_strsplit(value, ",", 2);
    g_ptr_array_add(words, g_strconcat("--unwind=", parts[0], NULL));
    if (parts[1])
        g_ptr_array_add(words, g_strconcat("--stack-size=", parts[1], NULL));
    return TRUE;
}

static gboolean translate_separator(const char *value, GPtrArray *words)
{
    gboolean is_comma = g_str_equal(value, ",");
    if (is_comma)
        g_ptr_array_add(words, g_strdup("--format=csv"));
    return is_comma;
}

static gboolean translate_sort_keys(const char *value, GPtrArray *words)
{
    static const char *const keys[][2] = {
        {"comm", "command"}, {"dso", "module"},   {"sym", "symbol"},     {"srcline", "line"},
        {"srcfile", "file"}, {"pid", "thread"},   {"socket", "package"}, {"addr", "address"},
        {"mem", "level"},    {"tgid", "process"}, {"overhead", NULL}, /* rows fall by it anyway */
    };
    g_auto(GStrv) typed = g_strsplit(value, ",", -1);
    for (char **name = typed; *name; name++) {
        const char *key = g_strstrip(*name);
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            if (g_ascii_strcasecmp(*name, keys[i][0]) == 0)
                key = keys[i][1];
        if (key)
            g_ptr_array_add(words, g_strconcat("--by=", key, NULL));
    }
    return TRUE;
}

#define RECORD " record run "
#define STAT " stat "
#define MEASURE " record run stat "
#define REPORT " report "

static const lp_perf_option options[] = {
    {MEASURE "top doctor ", " --event --pfm-events ", .ours = "--events="},
    {MEASURE, " --all-cpus ", .ours = "--all"},
    {MEASURE, " -C --cpu ", .ours = "--cpus="},
    {MEASURE, " -t --tid ", .advice = "-p measures a process, and --by thread splits it"},
    {MEASURE, " -u --uid -G --cgroup ",
     .advice = "name the processes with -p, or take all with -a"},
    {MEASURE, " -i --no-inherit ",
     .advice = "children are always measured, and --by process tells them apart"},
    {MEASURE, " --all-user ", .advice = "that is the default, and EVENT:u keeps it so under -a"},
    {MEASURE, " --all-kernel ", .advice = "write EVENT:k, or add kernel mode with --kernel"},
    {MEASURE, " --filter ", .advice = "there are no tracepoints to filter; reports take --where"},
    {MEASURE, " --control ", .advice = "a program can call lastprof_pause() and lastprof_resume()"},
    {MEASURE REPORT, " -v --verbose ",
     .advice = "'lastprof events' shows what stands behind a name, and 'lastprof doctor' what is "
               "in the way"},
    {MEASURE REPORT, " -q --quiet ",
     .advice = "messages go to stderr, and tables can go to a file"},

    {RECORD, " --freq ", .ours = "--frequency="},
    {RECORD, " --count ", .ours = "--period="},
    {RECORD, " --call-graph ", .translate = translate_call_graph,
     .advice = "stacks are unwound by dwarf, dwarf,BYTES or fp; -g needs no frame pointers"},
    {RECORD, " -D ", .ours = "--delay=", .unit = "ms"},
    {RECORD, " -d --data -W --weight ", .ours = "--data-addresses"},
    {RECORD, " -T --timestamp -P --sample-cpu -s --stat -z -N --no-buildid-cache ", .ours = ""},
    {RECORD, " --frequency ", .only_for = "^max$", .advice = "give a rate, such as -F 10k"},
    {RECORD, " --metrics ", .only_for = "^[0-9]+[bkmg]?$",
     .advice = "-m names metrics here, and sample buffers are sized to the rate"},
    {RECORD, " --mmap-pages ", .advice = "sample buffers are sized to the rate"},
    {RECORD, " -r --realtime ",
     .advice = "the recorder takes no real-time priority; for several runs use --repeat"},
    {RECORD, " -b --branch-any -j --branch-filter ",
     .advice = "branch stacks are not recorded; use -g for callers, or -m branch"},
    {RECORD, " --switch-output --overwrite ", .advice = "use --rotate TIME, with --keep N"},
    {RECORD, " --switch-max-files ", .ours = "--keep="},
    {RECORD, " --switch-events ", .advice = "--off-cpu records where threads are blocked"},
    {RECORD, " --per-thread ", .advice = "every sample has its thread; use 'report --by thread'"},
    {RECORD, " -k --clockid ", .advice = "leave it out: compiled-at-run-time code is named anyway"},

    {STAT, " -r ", .ours = "--repeat="},
    {STAT, " -I --interval-print ", .ours = "--interval=", .unit = "ms"},
    {STAT, " -x --field-separator ", .translate = translate_separator,
     .advice = "use --format csv, which has commas"},
    {STAT, " -j --json-output ", .ours = "--format=json"},
    {STAT, " -d --detailed ", .ours = "--metrics=ipc,branch,cache"},
    {STAT, " --topdown ", .ours = "--metrics=topdown"},
    {STAT, " -M --td-level --metric-only ",
     .advice = "-m takes sets such as topdown, topdown2 and flops; 'lastprof events' lists them"},
    {STAT, " -A --no-aggr ", .ours = "--by=cpu"},
    {STAT, " --per-thread ", .ours = "--by=thread"},
    {STAT, " --per-core ", .ours = "--by=core"},
    {STAT, " --per-cache ", .ours = "--by=l3"},
    {STAT, " --per-node ", .ours = "--by=numa"},
    {STAT, " --per-socket ", .ours = "--by=package"},
    {STAT, " --per-die --per-cluster ", .advice = "use --by l3, numa or package"},
    {STAT, " -B --big-num ", .ours = ""},
    {STAT, " -n --null ", .ours = "--events=task-clock"},
    {STAT, " --timeout --interval-count ", .advice = "--duration TIME ends the counting"},
    {STAT, " -D --delay ", .advice = "use --interval, --by region, or 'lastprof run --delay'"},
    {STAT, " --no-scale ", .advice = "--no-multiplex gives counts that need no scaling"},
    {STAT, " --append --log-fd ", .advice = "use -o FILE, in which %j stands for the job"},
    {STAT, " --cputype ", .advice = "--pin chooses the cores"},

    {REPORT "annotate ", " -i --input ", .is_operand = TRUE},
    {REPORT "annotate ", " --stdio --no-children --demangle --inline ", .ours = ""},
    {REPORT, " -s ", .translate = translate_sort_keys},
    {REPORT, " --sort ", .translate = translate_sort_keys,
     .only_for = "(^|,) *(comm|dso|sym|srcline|srcfile|pid) *(,|$)"},
    {REPORT, " -d --dsos ", .advice = "use --where module='*NAME*'"},
    {REPORT, " -S --symbols --symbol-filter ", .advice = "use --where function=NAME"},
    {REPORT, " -c --comms ", .ours = "--where=command="},
    {REPORT, " -C --cpu ", .ours = "--where=cpu="},
    {REPORT, " --pid ", .ours = "--where=process="},
    {REPORT, " --tid ", .ours = "--where=tid="},
    {REPORT, " -T --threads ", .ours = "--by=thread"},
    {REPORT, " -t --field-separator ", .translate = translate_separator,
     .advice = "use --format csv, which has commas"},
    {REPORT, " --children ", .ours = "--sort=percent_inclusive"},
    {REPORT, " -g --call-graph -G --inverted ",
     .advice = "use --tree, --callers FUNCTION, or 'lastprof export' for a flame graph"},
    {REPORT, " -n --show-nr-samples --show-total-period -F --fields ",
     .advice = "--format csv has every column, with each event's total and samples"},
    {REPORT, " --percent-limit ", .advice = "use --top N"},
    {REPORT, " -H --hierarchy ", .advice = "give --by several keys, such as module,function"},
    {REPORT, " --time ", .advice = "use --from and --to"},
    {REPORT, " --header --header-only ",
     .advice = "a plain 'lastprof report DIR' describes the run"},
    {REPORT, " --mem-mode ", .ours = "--by=data,level"},
    {REPORT, " --tui --gtk ", .advice = "'lastprof plot DIR' writes report/index.html"},
};

static gboolean lists(const char *list, const char *word)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return !strchr(word, ' ') && strstr(list, spaced);
}

static const lp_perf_option *find(const char *command, const char *name, const char *value)
{
    g_autofree char *lower_command = g_ascii_strdown(command, -1);
    g_autofree char *spelling = name[1] == '-' ? g_ascii_strdown(name, -1) : g_strdup(name);
    for (const lp_perf_option *row = options; row < options + G_N_ELEMENTS(options); row++) {
        if (!lists(row->commands, lower_command) || !lists(row->names, spelling))
            continue;
        if (value ? row->only_for && matches(row->only_for, value) : !row->only_for)
            return row;
    }
    return NULL;
}

const lp_perf_option *lp_perf_option_find(const char *command, const char *name)
{
    return find(command, name, NULL);
}

const lp_perf_option *lp_perf_option_by_value(const char *command, const char *name,
                                              const char *value)
{
    return find(command, name, value);
}

gboolean lp_perf_option_takes_value(const lp_perf_option *option)
{
    return option->is_operand || option->translate ||
           (option->ours && g_str_has_suffix(option->ours, "="));
}

gboolean lp_perf_option_apply(const lp_perf_option *option, const char *name, const char *value,
                              GPtrArray *words, GPtrArray *operands, GError **error)
{
    if (!value && lp_perf_option_takes_value(option)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s needs a value", name);
        return FALSE;
    }

    if (option->is_operand) {
        g_ptr_array_add(operands, g_strdup(value));
        return TRUE;
    }
    if (option->ours) {
        gboolean is_bare = value && matches("^[0-9.]+$", value);
        if (*option->ours)
            g_ptr_array_add(words,
                            g_strconcat(option->ours, value, is_bare ? option->unit : NULL, NULL));
        return TRUE;
    }
    if (option->translate && option->translate(value, words))
        return TRUE;

    g_autofree char *typed = g_strjoin(" ", name, value, NULL);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "there is no option %s here: %s",
                typed, option->advice);
    return FALSE;
}

const char *lp_perf_command_advice(const char *name)
{
    static const char *const commands[][2] = {
        {"list", "'lastprof events' lists the events"},
        {"script", "'lastprof export' writes stacks and flame graphs"},
        {"mem", "use 'lastprof run --data-addresses'"},
        {"c2c", "'lastprof run' finds threads that write to one cache line"},
        {"lock", "use 'lastprof run --locks'"},
        {"sched", "use 'lastprof run --off-cpu'"},
        {"trace", "'lastprof run --io' records the calls of I/O"},
        {"archive", "a recording holds its binaries already, so copy its folder"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_ascii_strcasecmp(name, commands[i][0]) == 0)
            return commands[i][1];
    return NULL;
}
