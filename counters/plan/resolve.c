#include "counters/plan/resolve.h"

#include <linux/perf_event.h>

/* Beyond 2, events compete for the single counter that offers it. */
enum { USUAL_PRECISE = 2, MISS_PERIOD = 50000 };

static gboolean is_generic(const lp_encoding *encoding)
{
    return encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE;
}

/* The code by which events.def knows it. */
static uint64_t raw_config_of(const lp_encoding *encoding)
{
    enum { INTEL_CYCLES = 0x3c };
    if (encoding->type == PERF_TYPE_HARDWARE && encoding->config == PERF_COUNT_HW_CPU_CYCLES)
        return INTEL_CYCLES;
    return is_generic(encoding) ? LP_UNKNOWN_CONFIG : encoding->config;
}

/* Up to Cascade Lake, an event without PEBS opens with precise_ip and then gives no samples. An
 * unknown CPU may be one of that age, so there it takes the user's word. */
static unsigned precision_of(const lp_spec *spec, const lp_encoding *encoding,
                             const lp_core_kind *kind)
{
    gboolean user_vouches = !kind->uarch && (spec->precise || strcasestr(spec->text, "precise="));
    if (!user_vouches && !lp_catalog_is_precise(lp_kind_core(kind), raw_config_of(encoding)))
        return 0;

    unsigned wanted = spec->precise ? spec->precise : encoding->precise;
    return MIN(wanted, kind->max_precise);
}

static void add_for_kind(const lp_resolver *resolver, lp_event *event, lp_encoding encoding,
                         unsigned index)
{
    const lp_core_kind *kind = lp_machine_kind(resolver->machine, index);
    const lp_spec *spec = event->spec;
    encoding.kind = index;
    if (spec->user || spec->kernel) {
        encoding.user = spec->user;
        encoding.kernel = spec->kernel;
    }

    gboolean is_sampled_hardware = resolver->sampling && encoding.type != PERF_TYPE_SOFTWARE;
    encoding.precise = is_sampled_hardware ? precision_of(spec, &encoding, kind) : 0;
    encoding.detail = lp_catalog_data_detail(lp_kind_core(kind), raw_config_of(&encoding));

    if (resolver->machine->hybrid && encoding.type == PERF_TYPE_RAW)
        encoding.type = kind->type;
    if (resolver->machine->hybrid && is_generic(&encoding)) {
        /* The PMU goes in the upper half of config. Arm before Linux 6.6 refuses that, and finds
         * the PMU from the CPU, so the plain form follows. */
        lp_encoding extended = encoding;
        extended.config |= (uint64_t)kind->type << 32;
        g_array_append_val(event->encodings, extended);
    }
    g_array_append_val(event->encodings, encoding);
}

static void add_for_all_kinds(const lp_resolver *resolver, lp_event *event, lp_encoding encoding)
{
    for (unsigned i = 0; i < resolver->machine->kinds->len; i++)
        add_for_kind(resolver, event, encoding, i);
}

static gboolean is_usable(const lp_resolver *resolver, const lp_native_event *row,
                          const lp_core_kind *kind)
{
    if (row->use == LP_USE_SAMPLING)
        return resolver->sampling && kind->max_precise > 0;
    if (row->use == LP_USE_LEADS_SLOTS)
        return !resolver->sampling && kind->has_slots;
    return TRUE;
}

static void add_catalog_rows(const lp_resolver *resolver, lp_event *event,
                             const lp_portable_event *portable, unsigned index)
{
    const lp_core_kind *kind = lp_machine_kind(resolver->machine, index);
    const lp_native_event *row = NULL;
    while ((row = lp_catalog_next_native(portable, lp_kind_core(kind), row))) {
        if (!is_usable(resolver, row, kind))
            continue;

        lp_encoding encoding = {.native = g_intern_static_string(row->vendor_name),
                                .level = row->level,
                                .type = PERF_TYPE_RAW,
                                .config = row->config,
                                .config1 = row->config1,
                                .user = TRUE,
                                .kernel = resolver->kernel,
                                .precise = row->precise};
        if (row->use == LP_USE_FALLBACK)
            encoding.default_period = lp_catalog_fallback_period(portable);
        event->needs_slots = row->use == LP_USE_IN_SLOTS_GROUP;
        add_for_kind(resolver, event, encoding, index);
    }
}

/* The kernel was not asked, so the CPU may well have such an event. */
static GError *explain_lack(const lp_portable_event *portable, const lp_core_kind *kind)
{
    if (!kind->uarch)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                           "lastprof has no table for this CPU (%s), and so only the kernel's "
                           "generic events; raw codes still work",
                           kind->cpu_id ?: "unidentified");
    if (lp_catalog_next_native(portable, lp_kind_core(kind), NULL))
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                           "it can only be sampled, on a machine with precise samples");
    return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                       "lastprof knows no such event on %s", kind->uarch->name);
}

/* A kind without a PMU is left to the trial, which says so. */
static gboolean check_every_kind(const lp_machine *machine, const lp_event *event,
                                 const lp_portable_event *portable, GError **error)
{
    for (unsigned i = 0; i < machine->kinds->len; i++) {
        const lp_core_kind *kind = lp_machine_kind(machine, i);
        if (!kind->driver || lp_event_encoding(event, i))
            continue;

        g_propagate_error(error, explain_lack(portable, kind));
        if (machine->kinds->len > 1) {
            g_autofree char *cpus = lp_cpuset_text(kind->cpus);
            g_prefix_error(error, "on CPUs %s, which --pin can leave out, ", cpus);
        }
        return FALSE;
    }
    return TRUE;
}

gboolean lp_resolve_portable(const lp_resolver *resolver, lp_event *event,
                             const lp_portable_event *portable, GError **error)
{
    for (unsigned i = 0; i < resolver->machine->kinds->len; i++)
        add_catalog_rows(resolver, event, portable, i);
    if (portable->generic_name)
        add_for_all_kinds(resolver, event,
                          (lp_encoding){.native = portable->generic_name,
                                        .type = portable->generic_type,
                                        .config = portable->generic_config,
                                        .user = TRUE,
                                        .kernel = resolver->kernel,
                                        .precise = USUAL_PRECISE,
                                        .default_period = lp_catalog_fallback_period(portable)});

    if (check_every_kind(resolver->machine, event, portable, error))
        return TRUE;
    g_array_set_size(event->encodings, 0);
    return FALSE;
}

/* On a hybrid CPU each kind needs the name looked up in its own libpfm4 table. */
static void add_per_table(const lp_resolver *resolver, lp_event *event, const char *string,
                          unsigned precise)
{
    const lp_machine *machine = resolver->machine;
    for (unsigned i = 0; i < machine->pmus->len; i++) {
        g_autofree char *qualified = strstr(string, "::")
                                         ? g_strdup(string)
                                         : g_strconcat(machine->pmus->pdata[i], "::", string, NULL);
        lp_encoding encoding;
        if (!lp_encode(qualified, resolver->kernel, &encoding, NULL))
            continue;
        encoding.precise = precise;
        for (unsigned kind = 0; kind < machine->kinds->len; kind++)
            if (lp_machine_kind(machine, kind)->type == encoding.type &&
                !lp_event_encoding(event, kind))
                add_for_kind(resolver, event, encoding, kind);
    }
}

gboolean lp_is_raw_code(const char *name)
{
    if (g_ascii_tolower(*name) != 'r')
        return FALSE;
    const char *code = name + (g_ascii_strncasecmp(name, "r0x", 3) == 0 ? 3 : 1);
    size_t digits = strspn(code, "0123456789abcdefABCDEF");
    return digits > 0 && digits <= 16 && (!code[digits] || code[digits] == ':');
}

/* Nothing says how often a native event occurs. Assume that it may every cycle, so that it does
 * not throttle, unless its name speaks of a miss. */
static void guess_period(lp_event *event, const lp_encoding *encoding)
{
    static const char *const rare[] = {"MIS", "FILL", "WALK"};
    g_autofree char *name = g_ascii_strup(encoding->native, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(rare); i++)
        if (strstr(name, rare[i]))
            event->default_period = MISS_PERIOD;
    if (encoding->type == PERF_TYPE_SOFTWARE)
        event->default_period = lp_catalog_find("page-faults")->period;
    for (const lp_portable_event *row = lp_portable_events; row->name; row++)
        if (row->generic_name && row->generic_type == encoding->type &&
            row->generic_config == encoding->config) {
            event->default_period = lp_catalog_fallback_period(row);
            event->unit = row->unit;
        }
}

gboolean lp_resolve_native(const lp_resolver *resolver, lp_event *event, const char *string,
                           GError **error)
{
    gboolean raw = lp_is_raw_code(string);
    g_autofree char *lower = g_ascii_strdown(string, -1);
    lp_encoding encoding;
    if (!lp_encode(raw ? lower : string, resolver->kernel, &encoding, error))
        return FALSE;
    if (!encoding.user && !encoding.kernel && !event->spec->user && !event->spec->kernel) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "its modifiers leave neither user nor kernel mode to count");
        return FALSE;
    }
    guess_period(event, &encoding);
    if (!event->period)
        event->period = encoding.period;
    if (!strstr(lower, "precise="))
        encoding.precise = USUAL_PRECISE;
    if (resolver->machine->hybrid && !raw && encoding.type >= PERF_TYPE_RAW)
        add_per_table(resolver, event, string, encoding.precise);
    else
        add_for_all_kinds(resolver, event, encoding);
    return TRUE;
}
