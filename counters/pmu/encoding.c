/* The only file that sees libpfm4's own, older copy of perf_event.h. */
#include "counters/pmu/encoding.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

/* Where the kernel lacks such a PMU, libpfm4 hands its codes to the core's as raw events. */
static gboolean is_uncore(int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu = {.size = sizeof pmu};
    return pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
           pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.type == PFM_PMU_TYPE_UNCORE;
}

/* Where libpfm4 4.13 differs from Intel's tables for Ice Lake and Sapphire Rapids. */
static void correct_code(const char *string, struct perf_event_attr *attr)
{
    static const struct {
        const char *name;
        uint16_t wrong;
        uint32_t right, config1;
    } faults[] = {
        {"BACKEND_BOUND_SLOTS", 0x0200, 0x02a4, 0},
        {"BAD_SPEC_SLOTS", 0x0400, 0x04a4, 0},
        {"BR_MISPREDICT_SLOTS", 0x0800, 0x08a4, 0},
        {"MEMORY_BOUND_SLOTS", 0x1000, 0x10a4, 0},
        {"MEM_LOAD_MISC_RETIRED", 0x04c4, 0x04d4, 0},
        {"STORE_SAMPLE", 0x03cd, 0x02cd, 0},
        {"INST_RETIRED.ANY", 0x01c0, 0x00c0, 0},
        {"ARITH.(IDIV|INT_DIVIDER)_ACTIVE$", 0x08b0, 0x010008b0, 0},
        {"UNKNOWN_BRANCH_CYCLES", 0x07ad, 0x40ad, 0x7},
        {"UOPS_RETIRED.MS", 0x08c2, 0x04c2, 0x8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        if ((uint16_t)attr->config != faults[i].wrong)
            continue;

        g_autofree char *pattern = g_strdup_printf("\\b%s\\b", faults[i].name);
        if (g_regex_match_simple(pattern, string, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
            attr->config = (attr->config & ~(uint64_t)UINT16_MAX) | faults[i].right;
            attr->config1 |= faults[i].config1;
        }
    }
}

gboolean lp_encode(const char *string, gboolean kernel, lp_encoding *encoding, GError **error)
{
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    int status = pfm_initialize();
    errno = 0; /* libpfm4 refuses raw codes after anyone's ERANGE */
    if (status == PFM_SUCCESS)
        status = pfm_get_os_event_encoding(string, PFM_PLM3 | (kernel ? PFM_PLM0 : 0),
                                           PFM_OS_PERF_EVENT_EXT, &argument);
    if (status != PFM_SUCCESS || attr.freq) {
        g_set_error_literal(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                            attr.freq ? "sampling is by fixed period; use -F in place of freq="
                                      : pfm_strerror(status));
        return FALSE;
    }
    if (attr.pinned || attr.exclusive) {
        g_set_error_literal(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                            "events share the counters; leave out pinned and excl");
        return FALSE;
    }
    if (is_uncore(argument.idx)) {
        g_set_error_literal(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                            "it is an uncore event, which belongs to no one program");
        return FALSE;
    }
    correct_code(string, &attr);
    *encoding = (lp_encoding){
        .native = g_intern_string(string),
        .type = attr.type,
        .config = attr.config,
        .config1 = attr.config1,
        .config2 = attr.config2,
        .user = !attr.exclude_user,
        .kernel = !attr.exclude_kernel,
        .precise = attr.precise_ip,
        .period = attr.sample_period,
    };
    return TRUE;
}

gboolean lp_encoding_is_named(const lp_encoding *encoding)
{
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    if (pfm_initialize() != PFM_SUCCESS ||
        pfm_get_os_event_encoding(encoding->native, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &argument) !=
            PFM_SUCCESS)
        return FALSE;

    return attr.type == encoding->type && attr.config == encoding->config &&
           attr.config1 == encoding->config1;
}

/* Of pfm_pmu_info_t. The library that runs may have more than its header did at build time, so the
 * end is where it calls the number invalid. */
static GArray *present_pmus(void)
{
    GArray *present = g_array_new(FALSE, FALSE, sizeof(pfm_pmu_info_t));
    if (pfm_initialize() != PFM_SUCCESS)
        return present;

    for (int pmu = PFM_PMU_NONE + 1;; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        int status = pfm_get_pmu_info(pmu, &info);
        if (status == PFM_SUCCESS && info.is_present)
            g_array_append_val(present, info);
        if (status != PFM_SUCCESS && status != PFM_ERR_NOTSUPP)
            return present;
    }
}

GPtrArray *lp_encoding_core_pmus(void)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GArray) present = present_pmus();
    for (unsigned i = 0; i < present->len; i++) {
        const pfm_pmu_info_t *info = &g_array_index(present, pfm_pmu_info_t, i);
        /* The architectural PMU is present beside every Intel model, and on unknown ones. */
        if (info->type == PFM_PMU_TYPE_CORE && info->pmu != PFM_PMU_INTEL_X86_ARCH)
            g_ptr_array_add(names, (char *)info->name);
    }
    return names;
}

static void add_event_names(int index, GPtrArray *names)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    g_ptr_array_add(names, g_strdup(event.name));
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            g_ptr_array_add(names, g_strconcat(event.name, ":", mask.name, NULL));
    }
}

void lp_encoding_add_names(GPtrArray *names)
{
    g_autoptr(GArray) present = present_pmus();
    for (unsigned i = 0; i < present->len; i++) {
        const pfm_pmu_info_t *info = &g_array_index(present, pfm_pmu_info_t, i);
        if (info->type != PFM_PMU_TYPE_CORE && info->pmu != PFM_PMU_PERF_EVENT)
            continue;
        for (int index = info->first_event; index != -1; index = pfm_get_event_next(index))
            add_event_names(index, names);
    }
}
