#include "symbols/loops/accesses.h"

#include "symbols/loops/induction.h"

#include <math.h>

/* Further back, a store has long been done when its value is needed. */
enum { MOST_FEEDER_DISTANCE = 8 };

static gboolean is_loaded_byte(const lp_body *body, const lp_unknown *unknown)
{
    if (unknown->kind == LP_UNKNOWN_PRODUCT) {
        gboolean is_first_fixed = lp_is_fixed_in(body->trace, unknown->inputs[0], body->loop);
        if (!is_first_fixed && !lp_is_fixed_in(body->trace, unknown->inputs[1], body->loop))
            return FALSE;
        unknown = unknown->inputs[is_first_fixed]->terms[0].unknown;
    }
    if (unknown->kind != LP_UNKNOWN_LOADED)
        return FALSE;

    lp_operation load = lp_routine_operation(body->trace->routine, unknown->origin);
    return lp_operation_memory(&load)->bits == 8;
}

static gboolean has_short_index(const lp_body *body, const lp_value *address)
{
    unsigned bytes = 0;

    for (unsigned i = 0; body->loop && address && i < address->count; i++) {
        const lp_unknown *unknown = address->terms[i].unknown;
        if (lp_is_fixed_in(body->trace, lp_value_of(body->trace->values, unknown), body->loop))
            continue;
        if (!is_loaded_byte(body, unknown))
            return FALSE;
        bytes++;
    }
    return bytes == 1;
}

static lp_access access_of(const lp_body *body, unsigned index)
{
    const lp_operation *operation = &body->steps[index].operation;
    const lp_operand *memory = lp_operation_memory(operation);
    const lp_trace *trace = body->trace;
    lp_access access = {.step_index = index,
                        .kind = LP_ACCESS_COMPUTED,
                        .loads = operation->loads,
                        .stores = operation->stores,
                        .bytes = MAX(memory->bits / 8, 1),
                        .elements = 1,
                        .address = lp_traced_at(trace, body->steps[index].instruction)->address};

    access.element_bytes = access.bytes;
    if (operation->is_gather)
        access.elements = MAX(operation->vector_bits / MAX(operation->element_bits, 8), 1);
    else if (operation->vector_bits && operation->element_bits >= 8)
        access.element_bytes = MIN(access.bytes, operation->element_bits / 8);

    const lp_value *address = access.address;
    access.is_in_frame = address && address->count == 1 && address->terms[0].unknown->is_stack;
    const lp_value *step = body->loop ? lp_step_in(trace, address, body->loop) : NULL;
    if (access.is_in_frame || lp_is_constant(address) || lp_is_zero(step)) {
        access.kind = LP_ACCESS_FIXED;
    } else if (step) {
        access.kind = LP_ACCESS_STEPPING;
        access.step = step;
        access.first_address = lp_first_value(trace, address, body->loop);
    } else {
        access.has_short_index = has_short_index(body, address);
    }
    return access;
}

const lp_value *lp_distance_between(const lp_body *body, const lp_access *from, const lp_access *to)
{
    const lp_value *distance = lp_add_multiple(body->trace->values, to->address, from->address, -1);

    return lp_simplify_fixed(body->trace, distance, body->loop);
}

static gboolean join_family(const lp_body *body, lp_access *access, const lp_access *first)
{
    if (first->kind != LP_ACCESS_STEPPING || first->step != access->step)
        return FALSE;

    const lp_value *distance = lp_distance_between(body, first, access);
    if (!distance)
        return FALSE;

    int64_t above = 0, below = 1;
    if (distance->count &&
        (lp_is_constant(access->step) || !lp_is_multiple(distance, access->step, &above, &below)))
        return FALSE;

    access->family = first->family;
    access->ahead_steps = (double)above / (double)below;
    access->ahead_bytes =
        (double)distance->constant - access->ahead_steps * (double)access->step->constant;
    return TRUE;
}

static void find_family(const lp_body *body, lp_access *all, unsigned index)
{
    all[index].family = index;
    if (all[index].kind != LP_ACCESS_STEPPING)
        return;

    for (unsigned i = 0; i < index; i++)
        if (all[i].family == i && join_family(body, &all[index], &all[i]))
            return;
}

/* How many iterations after the store the load has the same address; or NAN. */
static double iterations_between(const lp_access *store, const lp_access *load)
{
    gboolean is_earlier = store->step_index < load->step_index;

    if (load->kind != LP_ACCESS_STEPPING) {
        if (!load->address || store->address != load->address)
            return NAN;
        if (is_earlier)
            return 0;
        return load->kind == LP_ACCESS_FIXED ? 1 : NAN;
    }
    if (store->family != load->family)
        return NAN;

    double steps = store->ahead_steps - load->ahead_steps;
    double bytes = store->ahead_bytes - load->ahead_bytes;
    if (lp_is_constant(load->step))
        steps = bytes / (double)load->step->constant;
    else if (bytes != 0)
        return NAN;
    return steps == rint(steps) && steps >= (is_earlier ? 0 : 1) ? steps : NAN;
}

static void find_feeder(const lp_body *body, const GArray *accesses, lp_access *load)
{
    double nearest = MOST_FEEDER_DISTANCE;

    for (unsigned i = 0; i < accesses->len; i++) {
        const lp_access *store = &g_array_index(accesses, lp_access, i);
        double distance = store->stores ? iterations_between(store, load) : NAN;

        if (distance <= nearest) {
            nearest = distance;
            load->feeder = &body->steps[store->step_index];
            load->feeder_distance = (unsigned)distance;
        }
    }
}

GArray *lp_find_accesses(const lp_body *body)
{
    GArray *accesses = g_array_new(FALSE, FALSE, sizeof(lp_access));

    for (unsigned i = 0; i < body->count; i++) {
        const lp_operation *operation = &body->steps[i].operation;
        if (!operation->loads && !operation->stores)
            continue;

        lp_access access = access_of(body, i);
        g_array_append_val(accesses, access);
        find_family(body, (lp_access *)accesses->data, accesses->len - 1);
    }

    for (unsigned i = 0; i < accesses->len; i++)
        if (g_array_index(accesses, lp_access, i).loads)
            find_feeder(body, accesses, &g_array_index(accesses, lp_access, i));
    return accesses;
}
