#include "counters/plan/perf_names.h"

#include "counters/pmu/perf.h"
#include "counters/pmu/terms.h"

#include <errno.h>

/* perf lets a user leave out the number of armv8_pmuv3_0. */
static gboolean names_driver(const char *pmu, const char *driver)
{
    if (!driver || !g_str_has_prefix(driver, pmu))
        return FALSE;
    return g_regex_match_simple("^(_[0-9]+)?$", driver + strlen(pmu), G_REGEX_RAW, 0);
}

gboolean lp_check_named_pmu(const lp_machine *machine, const lp_spec *spec, GError **error)
{
    if (!spec->pmu || g_str_equal(spec->pmu, "cpu"))
        return TRUE;

    const lp_core_kind *named = NULL;
    for (unsigned i = 0; i < machine->kinds->len; i++)
        if (names_driver(spec->pmu, lp_machine_kind(machine, i)->driver))
            named = lp_machine_kind(machine, i);
    if (named && machine->kinds->len == 1)
        return TRUE;

    if (named) {
        g_autofree char *cpus = lp_cpuset_text(named->cpus);
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "%s/ counts only on CPUs %s, and the program may run on others; keep it there "
                    "with --pin or taskset, or write cpu/ for all kinds of core and use --by cpu",
                    spec->pmu, cpus);
    } else {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "'%.80s' is not the PMU of the program's cores, and lastprof counts only "
                    "their events; write cpu/ for those, or -m memory for memory traffic",
                    spec->pmu);
    }
    return FALSE;
}

typedef struct {
    const char *perfs, *libpfms;
} cache_word;

/* Takes one of the words from the start of *text, with the dash after it. */
static const char *take_cache_word(const char **text, const cache_word *words)
{
    for (; words->perfs; words++) {
        g_autofree char *pattern = g_strdup_printf("^(%s)(-(?=.)|$)", words->perfs);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int end = 0;
        if (g_regex_match(regex, *text, 0, &match) &&
            g_match_info_fetch_pos(match, 0, NULL, &end)) {
            *text += end;
            return words->libpfms;
        }
    }
    return NULL;
}

/* libpfm4's string for CACHE[-OPERATION][-RESULT] in any of perf's spellings; or NULL. */
static char *translate_cache_event(const char *name)
{
    static const cache_word caches[] = {
        {"l1-dcache|l1-data|l1-d|l1d", "L1D"},
        {"l1-icache|l1-instruction|l1-i|l1i", "L1I"},
        {"llc|l2", "LL"},
        {"dtlb|d-tlb|data-tlb", "DTLB"},
        {"itlb|i-tlb|instruction-tlb", "ITLB"},
        {"branch|bpu|btb|bpc", "BPU"},
        {"node", "NODE"},
        {0},
    };
    static const cache_word operations[] = {
        {"loads?|read", "READ"},
        {"stores?|write", "WRITE"},
        {"prefetch(es)?|speculative-(read|load)", "PREFETCH"},
        {0},
    };
    static const cache_word results[] = {
        {"refs|reference|ops|access", "ACCESS"}, {"miss(es)?", "MISS"}, {0}};

    const char *cache = take_cache_word(&name, caches);
    const char *operation = take_cache_word(&name, operations);
    const char *result = take_cache_word(&name, results);
    if (!operation)
        operation = take_cache_word(&name, operations);
    if (!cache || *name)
        return NULL;
    return g_strdup_printf("perf::PERF_COUNT_HW_CACHE_%s:%s:%s", cache, operation ?: "READ",
                           result ?: "ACCESS");
}

/* Where libpfm4 spells a vendor's name otherwise. NULL if no rule fits. */
static char *translate_vendor_name(const char *name)
{
    static const char *const rules[][2] = {
        {"^cpu_clk_unhalted\\.(thread|core)$", "perf::cycles"},
        {"^cpu_clk_unhalted\\.ref_tsc$", "perf::ref-cycles"},
        {"^inst_retired\\.any$", "perf::instructions"},
        {"^mem_trans_retired\\.load_latency_gt_([0-9]+)$",
         "mem_trans_retired:load_latency:ldlat=\\1"},
        {"^longest_lat_cache\\.reference$", "longest_lat_cache:references"},
        {"^(\\w+)\\.(\\w+)\\.(\\w+)$", "\\1:\\2_\\3"},
        {"^(\\w+)\\.(\\w+)\\.(\\w+)\\.(\\w+)$", "\\1:\\2_\\3_\\4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autoptr(GRegex) regex = g_regex_new(rules[i][0], G_REGEX_RAW, 0, NULL);
        if (g_regex_match(regex, name, 0, NULL))
            return g_regex_replace(regex, name, -1, 0, rules[i][1], 0, NULL);
    }
    return NULL;
}

/* Two that libpfm4 lacks. They are planned like another rare fault. */
static gboolean resolve_software(const lp_resolver *resolver, lp_event *event, const char *name)
{
    gboolean is_alignment = g_str_equal(name, "alignment-faults");
    gboolean is_emulation = g_str_equal(name, "emulation-faults");
    if (!(is_alignment || is_emulation) ||
        !lp_resolve_native(resolver, event, "perf::major-faults", NULL))
        return FALSE;

    for (unsigned i = 0; i < event->encodings->len; i++) {
        lp_encoding *encoding = &g_array_index(event->encodings, lp_encoding, i);
        encoding->native = g_intern_string(name);
        encoding->config =
            is_alignment ? PERF_COUNT_SW_ALIGNMENT_FAULTS : PERF_COUNT_SW_EMULATION_FAULTS;
    }
    return TRUE;
}

static gboolean resolve_translated(const lp_resolver *resolver, lp_event *event, const char *name)
{
    g_autofree char *string = translate_cache_event(name);
    if (!string)
        string = translate_vendor_name(name);
    if (!string)
        return resolve_software(resolver, event, name);
    return lp_resolve_native(resolver, event, string, NULL);
}

/* The encoding that a libpfm4 string or a raw code would get on one kind of core. */
static gboolean encode_for_kind(const lp_resolver *resolver, const lp_event *event,
                                const char *string, unsigned kind, lp_encoding *encoding)
{
    g_autoptr(GArray) encodings = g_array_new(FALSE, FALSE, sizeof(lp_encoding));
    lp_event trial = {.spec = event->spec, .encodings = encodings};
    if (!lp_resolve_native(resolver, &trial, string, NULL) || !lp_event_encoding(&trial, kind))
        return FALSE;

    *encoding = *lp_event_encoding(&trial, kind);
    return TRUE;
}

/* events.def has some of the vendor's names, also for CPUs that libpfm4 does not know. */
static const lp_native_event *find_vendor_row(const lp_core_kind *kind, const char *name)
{
    for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
        const lp_native_event *row = NULL;
        while ((row = lp_catalog_next_native(event, lp_kind_core(kind), row)))
            if (row->use != LP_USE_IN_SLOTS_GROUP &&
                g_ascii_strcasecmp(row->vendor_name, name) == 0)
                return row;
    }
    return NULL;
}

static char *driver_folder(const lp_machine *machine, unsigned kind)
{
    const char *driver = lp_machine_kind(machine, kind)->driver;
    if (!driver || !machine->devices_dir)
        return NULL;
    return g_build_filename(machine->devices_dir, driver, NULL);
}

/* The terms of one event on one kind of core. */
typedef struct {
    const lp_resolver *resolver;
    lp_event *event;
    unsigned kind;
    char *pmu_dir;
    lp_configs configs;
} assembly;

static char **driver_terms(const assembly *a, const char *name)
{
    if (g_str_equal(name, "cycles"))
        name = "cpu-cycles";
    else if (g_str_equal(name, "branches"))
        name = "branch-instructions";
    return lp_terms_of_event(a->pmu_dir, name);
}

/* FALSE if the term is not a whole event: the driver's, the vendor's, or a raw code. */
static gboolean apply_event(assembly *a, const char *term)
{
    const char *name = g_str_has_prefix(term, "event=") ? term + strlen("event=") : term;
    if (!g_ascii_isalpha(*name) || strchr(name, '=') || lp_term_exists(a->pmu_dir, name))
        return FALSE;

    g_auto(GStrv) terms = driver_terms(a, name);
    for (char **own = terms; own && *own; own++)
        if (!lp_term_apply(a->pmu_dir, g_strstrip(*own), &a->configs, NULL))
            return FALSE;
    if (terms)
        return TRUE;

    const lp_native_event *row =
        find_vendor_row(lp_machine_kind(a->resolver->machine, a->kind), name);
    if (row) {
        a->configs = (lp_configs){{row->config, row->config1, 0}};
        return TRUE;
    }

    lp_encoding native;
    if (!encode_for_kind(a->resolver, a->event, name, a->kind, &native) ||
        native.type < PERF_TYPE_RAW)
        return FALSE;
    a->configs = (lp_configs){{native.config, native.config1, native.config2}};
    return TRUE;
}

/* Whole events go first, so that the other terms change them wherever they stand. */
static gboolean assemble(assembly *a, char *const *terms, GError **error)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    for (; *terms; terms++)
        if (!apply_event(a, *terms))
            g_ptr_array_add(fields, *terms);

    for (unsigned i = 0; i < fields->len; i++)
        if (!lp_term_apply(a->pmu_dir, fields->pdata[i], &a->configs, error))
            return FALSE;
    return TRUE;
}

static gboolean resolve_terms_on(const lp_resolver *resolver, lp_event *event, char *const *terms,
                                 unsigned kind, GError **error)
{
    g_autofree char *pmu_dir = driver_folder(resolver->machine, kind);
    if (!pmu_dir) {
        struct perf_event_attr raw = {.type = PERF_TYPE_RAW};
        g_propagate_error(error, lp_perf_explain(ENOENT, &raw, FALSE));
        return FALSE;
    }

    assembly a = {resolver, event, kind, pmu_dir, {{0}}};
    if (!assemble(&a, terms, error))
        return FALSE;

    /* From here on it is a raw code, with two more words. */
    g_autofree char *code = g_strdup_printf("r%" G_GINT64_MODIFIER "x", a.configs.words[0]);
    lp_encoding encoding;
    if (!encode_for_kind(resolver, event, code, kind, &encoding)) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "libpfm4 refuses %s", code);
        return FALSE;
    }
    encoding.native = g_intern_string(event->spec->base);
    encoding.config1 = a.configs.words[1];
    encoding.config2 = a.configs.words[2];
    g_array_append_val(event->encodings, encoding);
    return TRUE;
}

static gboolean resolve_terms(const lp_resolver *resolver, lp_event *event, char *const *terms,
                              GError **error)
{
    for (unsigned kind = 0; kind < resolver->machine->kinds->len; kind++) {
        if (!resolve_terms_on(resolver, event, terms, kind, error)) {
            g_array_set_size(event->encodings, 0);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean is_drivers_event(const lp_machine *machine, const char *name)
{
    g_autofree char *pmu_dir = driver_folder(machine, 0);
    g_auto(GStrv) terms = pmu_dir ? lp_terms_of_event(pmu_dir, name) : NULL;
    return terms != NULL;
}

/* libpfm4 has the first say, so that its strings keep their meaning. */
static gboolean resolve_name(const lp_resolver *resolver, lp_event *event, const char *name,
                             GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (lp_resolve_native(resolver, event, name, &refusal))
        return TRUE;

    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (resolve_translated(resolver, event, lower))
        return TRUE;

    const lp_native_event *row = find_vendor_row(lp_machine_kind(resolver->machine, 0), lower);
    if (row)
        event->default_period = lp_catalog_find(row->event)->period;
    if (row || is_drivers_event(resolver->machine, lower))
        return resolve_terms(resolver, event, (char *[]){lower, NULL}, error);

    g_propagate_error(error, g_steal_pointer(&refusal));
    return FALSE;
}

gboolean lp_resolve_typed(const lp_resolver *resolver, lp_event *event, GError **error)
{
    char **terms = event->spec->terms;
    if (!terms)
        return resolve_name(resolver, event, event->spec->selector, error);

    /* As in cpu/L1-dcache-loads/, which has no bits of its own. */
    gboolean is_name = !terms[1] && !strchr(terms[0], '=');
    if (is_name && !is_drivers_event(resolver->machine, terms[0]) &&
        resolve_name(resolver, event, terms[0], NULL))
        return TRUE;
    return resolve_terms(resolver, event, terms, error);
}
