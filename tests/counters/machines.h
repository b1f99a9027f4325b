/* Made-up machines, and plans on them, for the tests of counters/. */
#pragma once

#include "counters/plan/plan.h"
#include "tests/unit.h"

#include <linux/perf_event.h>

/* Writes a file of a made-up /sys/bus/event_source/devices. */
static inline void put_device_file(const char *devices, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(lp_test_scratch(devices), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    CHECK(g_file_set_contents(path, text, -1, NULL), "cannot write %s", path);
}

/* `cpu` is a name of events.def, or NULL for an unknown CPU. It also stands as libpfm4's name. */
static inline lp_machine *machine_from(const char *devices, const char *cpu_list, const char *cpu)
{
    g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, cpu_list);
    lp_machine *machine = lp_machine_detect(lp_test_scratch(devices), cpus);
    machine->smt = FALSE;
    g_ptr_array_set_size(machine->pmus, 0);
    if (cpu)
        g_ptr_array_add(machine->pmus, (char *)g_intern_string(cpu));

    for (unsigned i = 0; i < machine->kinds->len; i++) {
        lp_core_kind *kind = &g_array_index(machine->kinds, lp_core_kind, i);
        kind->uarch = NULL;
        for (const lp_uarch *row = lp_uarchs; cpu && row->name; row++)
            if (lp_uarch_has_name(row, cpu) &&
                (!row->driver || g_strcmp0(row->driver, kind->driver) == 0))
                kind->uarch = row;
        CHECK(kind->uarch || !cpu, "events.def has no CPU %s", cpu);
    }
    return machine;
}

/* Four CPUs of one kind. */
static inline lp_machine *plain_machine(const char *cpu, unsigned max_precise)
{
    lp_machine *machine = machine_from("absent", "0-3", cpu);
    lp_core_kind *kind = &g_array_index(machine->kinds, lp_core_kind, 0);
    kind->driver = g_strdup("cpu");
    kind->max_precise = max_precise;
    return machine;
}

enum { COUNTING, SAMPLING };

/* A plan of events that must be accepted. */
static inline lp_plan *plan_of(const lp_machine *machine, gboolean sampling, const char *list)
{
    g_autoptr(GError) error = NULL;
    lp_plan *plan = lp_plan_new(machine, sampling, FALSE);
    gboolean added = lp_plan_add(plan, list, FALSE, &error);
    CHECK(added, "%s: %s", list, MESSAGE(error));
    return plan;
}

/* The message for a list that must be refused as wrong usage. */
static inline char *refusal_of(const lp_machine *machine, const char *list)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_plan) plan = lp_plan_new(machine, TRUE, FALSE);
    CHECK(!lp_plan_add(plan, list, FALSE, &error), "%s was accepted", list);
    CHECK(g_error_matches(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE), "%s: not usage", list);
    CHECK_EQUAL(plan->events->len, 0);
    return g_strdup(MESSAGE(error));
}

static inline lp_event *event_at(const lp_plan *plan, unsigned index)
{
    return plan->events->pdata[index];
}

/* The first event's best encoding on a core kind. Without one, a failure and all zeros. */
static inline lp_encoding best_encoding(const lp_plan *plan, unsigned kind)
{
    const lp_encoding *best = plan->events->len ? lp_event_encoding(event_at(plan, 0), kind) : NULL;
    CHECK(best, "no encoding for core kind %u", kind);
    return best ? *best : (lp_encoding){0};
}

static inline void check_code(const char *what, lp_encoding got, uint32_t type, uint64_t config)
{
    CHECK(got.type == type && got.config == config, "%s: got %u/%#llx, wanted %u/%#llx", what,
          got.type, (unsigned long long)got.config, type, (unsigned long long)config);
}

/* `wanted` has a space between columns. */
static inline void check_columns(const lp_plan *plan, const char *wanted)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    for (unsigned i = 0; i < plan->events->len; i++)
        g_string_append_printf(columns, "%s%s", i ? " " : "", event_at(plan, i)->column);
    CHECK_TEXT(columns->str, wanted);
}

/* libpfm4 has only the tables of the architecture that it was built for. Skips if not x86. */
static inline gboolean has_x86_tables(void)
{
#ifdef __x86_64__
    return TRUE;
#else
    lp_test_skip("this libpfm4 has no x86 tables");
    return FALSE;
#endif
}

/* Sets a variable before main, since libpfm4 reads its own only once. */
#define SET_AT_START(name, value)                                                                  \
    __attribute__((constructor)) static void set_##name(void)                                      \
    {                                                                                              \
        g_setenv(#name, value, TRUE);                                                              \
    }
