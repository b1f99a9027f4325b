#include "counters/pmu/machine.h"

#include "counters/pmu/cpu_id.h"
#include "counters/pmu/encoding.h"

#include <linux/perf_event.h>
#include <unistd.h>

int64_t lp_read_number(const char *path, int64_t otherwise)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return otherwise;
    char *end = NULL;
    int64_t number = g_ascii_strtoll(text, &end, 10);
    return end == text ? otherwise : number;
}

/* Core PMUs are the one named "cpu" and those with a "cpus" file; uncore ones have "cpumask". */
static lp_cpuset *core_pmu_cpus(const char *devices_dir, const char *driver)
{
    g_autofree char *path = g_build_filename(devices_dir, driver, "cpus", NULL);
    g_autofree char *list = NULL;
    if (!g_file_get_contents(path, &list, NULL, NULL))
        return g_str_equal(driver, "cpu") ? hwloc_bitmap_alloc_full() : NULL;
    lp_cpuset *cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, g_strstrip(list));
    return cpus;
}

static void add_kind(lp_machine *machine, const char *devices_dir, const char *driver,
                     const lp_cpuset *cpus)
{
    g_autofree char *type = g_build_filename(devices_dir, driver, "type", NULL);
    g_autofree char *precise = g_build_filename(devices_dir, driver, "caps/max_precise", NULL);
    g_autofree char *slots = g_build_filename(devices_dir, driver, "events/slots", NULL);
    lp_core_kind kind = {
        .driver = g_strdup(driver),
        .type = lp_read_number(type, PERF_TYPE_RAW),
        .max_precise = lp_read_number(precise, 0),
        .has_slots = g_file_test(slots, G_FILE_TEST_EXISTS),
        .cpus = hwloc_bitmap_dup(cpus),
    };
    g_array_append_val(machine->kinds, kind);
}

static void clear_kind(void *data)
{
    lp_core_kind *kind = data;
    g_free(kind->driver);
    g_free(kind->cpu_id);
    hwloc_bitmap_free(kind->cpus);
}

static int by_first_cpu(const void *a, const void *b)
{
    return hwloc_bitmap_compare_first(((const lp_core_kind *)a)->cpus,
                                      ((const lp_core_kind *)b)->cpus);
}

static lp_machine *new_machine(GPtrArray *pmus)
{
    lp_machine *machine = g_new0(lp_machine, 1);
    machine->pmus = pmus;
    machine->kinds = g_array_new(FALSE, FALSE, sizeof(lp_core_kind));
    g_array_set_clear_func(machine->kinds, clear_kind);
    return machine;
}

static void identify_kinds(lp_machine *machine)
{
    for (unsigned i = 0; i < machine->kinds->len; i++) {
        lp_core_kind *kind = &g_array_index(machine->kinds, lp_core_kind, i);
        kind->cpu_id = lp_cpu_id_read("/", hwloc_bitmap_first(kind->cpus));
        kind->uarch = lp_catalog_uarch(kind->cpu_id, kind->driver);
    }
}

lp_machine *lp_machine_detect(const char *devices_dir, const lp_cpuset *cpus)
{
    lp_machine *machine = new_machine(lp_encoding_core_pmus());

    g_autoptr(lp_cpuset) left = hwloc_bitmap_dup(cpus);
    g_autoptr(GDir) devices = g_dir_open(devices_dir, 0, NULL);
    unsigned drivers = 0;
    for (const char *driver; devices && (driver = g_dir_read_name(devices));) {
        g_autoptr(lp_cpuset) served = core_pmu_cpus(devices_dir, driver);
        if (!served)
            continue;
        drivers++;
        hwloc_bitmap_and(served, served, left);
        hwloc_bitmap_andnot(left, left, served);
        if (!hwloc_bitmap_iszero(served))
            add_kind(machine, devices_dir, driver, served);
    }
    if (!hwloc_bitmap_iszero(left)) {
        lp_core_kind bare = {.type = PERF_TYPE_RAW, .cpus = g_steal_pointer(&left)};
        g_array_append_val(machine->kinds, bare);
    }
    machine->hybrid = drivers > 1;
    machine->devices_dir = g_intern_string(devices_dir);
    machine->smt = lp_read_number("/sys/devices/system/cpu/smt/active", 0) > 0;
    machine->line_bytes = MAX(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 0);
    g_array_sort(machine->kinds, by_first_cpu);
    identify_kinds(machine);
    return machine;
}

static void imagine_kind(lp_machine *machine, const lp_uarch *uarch)
{
    lp_core_kind kind = {
        .driver = g_strdup(uarch->driver ?: "cpu"),
        .type = PERF_TYPE_RAW,
        .max_precise = 3, /* the rows say which events have any */
        .has_slots = TRUE,
        .cpus = hwloc_bitmap_alloc(),
        .uarch = uarch,
    };
    hwloc_bitmap_only(kind.cpus, machine->kinds->len);
    g_array_append_val(machine->kinds, kind);
}

static char *list_known_cpus(void)
{
    GString *list = g_string_new(NULL);
    const char *previous = "";
    for (const lp_uarch *uarch = lp_uarchs; uarch->name; uarch++) {
        if (!g_str_equal(uarch->name, previous)) /* a hybrid CPU has several rows */
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", uarch->name);
        previous = uarch->name;
    }
    return g_string_free(list, FALSE);
}

lp_machine *lp_machine_imagine(const char *cpu, GError **error)
{
    g_autofree char *id = lp_cpu_id_parse(cpu);
    const lp_uarch *by_id = lp_catalog_uarch(id, NULL);

    g_autoptr(lp_machine) machine = new_machine(g_ptr_array_new());
    machine->line_bytes = 64;
    for (const lp_uarch *uarch = lp_uarchs; uarch->name; uarch++)
        if (lp_uarch_has_name(uarch, by_id ? by_id->name : cpu))
            imagine_kind(machine, uarch);
    if (machine->kinds->len > 0)
        return g_steal_pointer(&machine);

    g_autofree char *known = list_known_cpus();
    g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                "lastprof has no table for the CPU '%.80s'. It knows %s; also by an ID such as "
                "GenuineIntel-6-CF, AuthenticAMD-26-2 or 0x410fd4f0",
                cpu, known);
    return NULL;
}

void lp_machine_free(lp_machine *machine)
{
    g_array_unref(machine->kinds);
    g_ptr_array_unref(machine->pmus);
    g_free(machine);
}

int lp_machine_kind_of(const lp_machine *machine, unsigned cpu)
{
    for (unsigned i = 0; i < machine->kinds->len; i++)
        if (hwloc_bitmap_isset(lp_machine_kind(machine, i)->cpus, cpu))
            return (int)i;
    return -1;
}
