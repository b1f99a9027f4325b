#include "admission.h"

#include "codes.h"
#include "generic.h"
#include "workloads.h"

#include <errno.h>
#include <inttypes.h>

enum { SLOTS_CODE = 0x0400, LOAD_LATENCY_CODE = 0x01cd, LOADS_AUXILIARY_CODE = 0x8203 };

static bool is_generic(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* perf_init_event: a generic event goes to the PMU in the upper half of its config, or else to
 * that of PERF_TYPE_RAW. x86_pmu_event_init refuses the CPUs of another kind. */
static int find_core(event *e)
{
    uint32_t type = e->attr.type;
    if (is_generic(&e->attr)) {
        type = e->attr.config >> 32;
        if (type && type != ARM_TYPE && !is_hybrid())
            return ENOENT;
        if (!type)
            type = PERF_TYPE_RAW;
    }

    e->core = core_of_type(type);
    if (!e->core)
        return ENOENT;
    if (!is_hybrid() || e->cpu < 0)
        return 0;

    /* The CPUs that the rehearsal does not use are large cores. */
    bool is_on_small_core = e->cpu == core_of_type(SMALL_CORES_TYPE)->cpu;
    return is_on_small_core == (type == SMALL_CORES_TYPE) ? 0 : ENOENT;
}

/* X86_RAW_EVENT_MASK, AMD64_RAW_EVENT_MASK and ARMV8_PMU_EVTYPE_EVENT */
static int find_code(event *e)
{
    if (is_generic(&e->attr))
        return generic_code(e->core, &e->attr, &e->code);

    uint64_t kept = 0xffff | EDGE | INVERT | CMASK(0xff);
    if (e->core->design & ZEN)
        kept |= UINT64_C(0xf) << 32;
    if (e->core->design & ARM)
        kept = 0xffff;
    e->code = e->attr.config & kept;

    /* intel_pmu_hw_config, for a user without privilege */
    return e->core->design & INTEL && e->attr.config & ANY_THREAD ? EACCES : 0;
}

/* x86_pmu_hw_config and x86_pmu_max_precise. amd_pmu_hw_config passes precise events on to IBS,
 * which cannot leave out the kernel. Arm's driver ignores the field. */
static int check_precision(const event *e)
{
    if (!e->attr.precise_ip || e->core->design & ARM)
        return 0;
    if (e->core->design & ZEN || has_trait("guest"))
        return EOPNOTSUPP;
    return e->attr.sample_period ? 0 : EINVAL;
}

/* intel_pebs_aliases_ivb and intel_pebs_aliases_skl */
static void alias_precise_cycles(event *e)
{
    if (!e->attr.precise_ip || e->code != 0x003c || !(e->core->design & UP_TO_SKYLAKE))
        return;

    if (e->attr.precise_ip == 3)
        e->code = 0x01c0;
    else if (e->core->design == SKYLAKE)
        e->code = 0x00c0;
    else
        e->code = 0x01c2;
    e->code |= INVERT | CMASK(16);
}

static bool group_has(const event *e, const event *all, uint64_t code)
{
    for (const event *other = all; other; other = other->next)
        if (other->leader == e->leader && other->code == code)
            return true;
    return false;
}

/* intel_pmu_hw_config */
static int check_companions(const event *e, const event *all)
{
    if (is_metric(e->core, e->code)) {
        bool has_flags = e->code > 0xffff || e->attr.config1 || e->attr.config2;
        bool is_sampling = e->attr.sample_period || e->leader->attr.sample_period;
        if (has_flags || is_sampling || e->leader->code != SLOTS_CODE)
            return EINVAL;
    }

    bool needs_auxiliary = e->core->design == GOLDEN_COVE && e->code == LOAD_LATENCY_CODE &&
                           e->attr.sample_type & PERF_SAMPLE_DATA_SRC;
    return needs_auxiliary && !group_has(e, all, LOADS_AUXILIARY_CODE) ? ENODATA : 0;
}

/* validate_event and validate_group. They try an empty PMU, so a group that the watchdog leaves
 * no room for still opens. collect_events passes over members that are disabled. */
static int validate_group(const event *added, const event *all)
{
    enum { MOST_EVENTS = 32 };
    constraint members[MOST_EVENTS] = {added->constraint};
    size_t count = 1;

    for (const event *e = all; e; e = e->next) {
        if (e->leader != added->leader || !e->core)
            continue;
        if (e->core != added->core || count == MOST_EVENTS)
            return EINVAL;
        if (e == e->leader || !e->attr.disabled)
            members[count++] = e->constraint;
    }
    return fit_together(added->core, members, count, true) ? 0 : EINVAL;
}

/* The hardware takes any code, and these then count nothing. */
static bool is_dead(const event *e)
{
    /* KVM's pmu_event_is_allowed tells the guest nothing. */
    if (has_trait("filtered") && !is_architectural(e->core, e->code))
        return true;

    bool is_pseudo_encoding = (e->code & 0xff) == 0;
    bool is_on_general_counter = (uint32_t)e->constraint.counters != 0;
    return e->core->design & INTEL && is_pseudo_encoding && is_on_general_counter;
}

static void give_meaning(event *e)
{
    meaning meaning = meaning_of(e->core, e->code);
    if (!meaning.is_known)
        log_line("unknown code %#" PRIx64 " of type %u", e->code, e->core->type);

    bool counts = !e->attr.exclude_user && !is_dead(e);
    e->per_ns = counts ? meaning.per_cycle * CYCLES_PER_NS : 0;

    /* Without PEBS no record is written, and the counter's own interrupt is off all the same:
     * intel_pmu_pebs_enable. */
    bool lacks_pebs = e->core->design & UP_TO_SKYLAKE && !meaning.has_pebs;
    bool is_mute = e->attr.precise_ip && (lacks_pebs || has_trait("broken-pebs"));
    e->gives_samples = e->attr.sample_period && e->per_ns > 0 && !is_mute;
}

int admit(event *added, const event *all)
{
    int error = find_core(added);
    if (!error)
        error = check_precision(added);
    if (!error)
        error = find_code(added);
    if (!error)
        error = check_companions(added, all);
    if (error)
        return error;

    alias_precise_cycles(added);
    added->constraint = constraint_of(added->core, added->code, added->attr.precise_ip);
    error = validate_group(added, all);
    if (!error)
        give_meaning(added);
    return error;
}
