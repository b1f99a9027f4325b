#include "counters/doctor/description.h"

#include "counters/plan/trial.h"

static void check_rows(GPtrArray *checks, const lp_core_kind *kind)
{
    const char *id = kind->cpu_id ?: "an unidentified CPU";
    if (kind->uarch) {
        lp_checks_add(checks, "cpu-id", LP_CHECK_OK, NULL, "%s has lastprof's events for %s", id,
                      kind->uarch->name);
        return;
    }

    /* Without a PMU, nothing is lost by it. */
    lp_checks_add(
        checks, "cpu-id", kind->driver ? LP_CHECK_WARNING : LP_CHECK_INFO,
        "send 'lastprof doctor --format json' in a bug report, so that its rows get into "
        "events.def; until then write its events as cpu/event=0x3c,umask=0/",
        "lastprof has no table for %s, so it has the kernel's generic events, but neither "
        "top-down, stalls nor precise samples",
        id);
}

void lp_check_tables(GPtrArray *checks, const lp_machine *machine)
{
    for (unsigned i = 0; i < machine->kinds->len; i++)
        check_rows(checks, lp_machine_kind(machine, i));

    g_autoptr(GString) tables = g_string_new(NULL);
    for (unsigned i = 0; i < machine->pmus->len; i++)
        g_string_append_printf(tables, " %s", (const char *)machine->pmus->pdata[i]);
    if (tables->len)
        lp_checks_add(checks, "libpfm4", LP_CHECK_OK, NULL, "knows this CPU as%s", tables->str);
    else
        lp_checks_add(checks, "libpfm4", LP_CHECK_INFO, NULL,
                      "does not know this CPU; only its own event names and presets need that");
}

static void add_detail(GPtrArray *checks, const char *name, const char *text)
{
    lp_checks_add(checks, name, LP_CHECK_INFO, NULL, "%s", text)->is_detail = TRUE;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NAME=CONTENT of each file in one of the driver's folders. */
static void describe_folder(GPtrArray *checks, const lp_machine *machine, const char *name)
{
    g_autofree char *folder =
        g_build_filename(machine->devices_dir, lp_machine_kind(machine, 0)->driver, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, file, NULL), *content = NULL;
        if (g_file_get_contents(path, &content, NULL, NULL))
            g_ptr_array_add(entries, g_strconcat(file, "=", g_strstrip(content), NULL));
    }
    g_ptr_array_sort(entries, by_name);
    g_ptr_array_add(entries, NULL);

    g_autofree char *check = g_strconcat("pmu-", name, NULL);
    g_autofree char *text = g_strjoinv("; ", (char **)entries->pdata);
    add_detail(checks, check, *text ? text : "none");
}

/* Errata go by the microcode, and a guest's counters by its hypervisor. */
static void describe_core(GPtrArray *checks, const lp_machine *machine)
{
    g_autofree char *cpuinfo = NULL;
    g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, NULL);
    g_autoptr(GRegex) line =
        g_regex_new("^microcode\\s*: (\\w+)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    gboolean has_microcode = g_regex_match(line, cpuinfo ?: "", 0, &match);
    g_autofree char *microcode = has_microcode ? g_match_info_fetch(match, 1) : NULL;
    gboolean is_guest = cpuinfo && strstr(cpuinfo, " hypervisor");

    g_autofree char *text = g_strdup_printf(
        "microcode %s; SMT %s; cache lines of %u bytes%s", microcode ?: "unknown",
        machine->smt ? "on" : "off", machine->line_bytes, is_guest ? "; under a hypervisor" : "");
    add_detail(checks, "core", text);
}

static void append_encoding(GString *text, const lp_machine *machine, const char *name,
                            gboolean sampling)
{
    g_autoptr(lp_plan) plan = lp_plan_new(machine, sampling, FALSE);
    if (!lp_plan_add(plan, name, FALSE, NULL))
        return;

    const lp_event *event = plan->events->pdata[0];
    gboolean has_candidates = event->encodings->len > 0;
    lp_probe(plan);
    if (!has_candidates)
        return;

    g_string_append_printf(text, "%s%s: ", text->len ? "; " : "", sampling ? "sampled" : "counted");
    const lp_encoding *encoding = lp_event_encoding(event, 0);
    if (!encoding) {
        g_string_append(text, event->missing->message);
        return;
    }
    g_string_append_printf(text, "%s, type %u, config %#" G_GINT64_MODIFIER "x", encoding->native,
                           encoding->type, encoding->config);
    if (encoding->config1)
        g_string_append_printf(text, ", config1 %#" G_GINT64_MODIFIER "x", encoding->config1);
    if (sampling)
        g_string_append_printf(text, ", precise_ip %u", encoding->precise);
}

void lp_describe_pmu(GPtrArray *checks, const lp_machine *machine)
{
    describe_core(checks, machine);
    if (!lp_machine_kind(machine, 0)->driver)
        return;

    describe_folder(checks, machine, "caps");
    describe_folder(checks, machine, "format");
    describe_folder(checks, machine, "events");
    for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
        g_autoptr(GString) text = g_string_new(NULL);
        append_encoding(text, machine, event->name, FALSE);
        append_encoding(text, machine, event->name, TRUE);

        g_autofree char *name = g_strconcat(event->name, ": encoding", NULL);
        if (text->len)
            add_detail(checks, name, text->str);
    }
}
