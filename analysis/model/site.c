#include "analysis/model/site.h"

lp_cell lp_site_label(const lp_site *site, uint64_t label)
{
    const lp_label_record *record = lp_records_find(site->part->records, LP_LABEL, &label);
    return lp_text(label && record ? record->text : NULL);
}

static gboolean may_call(lp_activity caller, int kind, gboolean in_rank)
{
    if (caller == LP_MPI)
        return in_rank;

    /* That a program multiplies matrices says nothing of who reads its clocks. */
    return caller != LP_POOL_WAIT || kind == LP_YIELDS;
}

static lp_activity likely_caller(const lp_site *site, int kind, gboolean in_rank)
{
    static const lp_activity in_main[] = {LP_MPI, LP_GPU_WAIT, LP_OPENMP, LP_POOL_WAIT},
                             in_others[] = {LP_OPENMP, LP_POOL_WAIT, LP_GPU_WAIT, LP_MPI};
    lp_code *code = site->code;
    if (code->runtimes_of != site->part) {
        code->runtimes_of = site->part;
        code->runtimes = lp_part_runtimes(site->part);
    }

    const lp_activity *order = site->thread && site->thread->index > 0 ? in_others : in_main;
    for (size_t i = 0; i < G_N_ELEMENTS(in_main); i++)
        if (code->runtimes & 1U << order[i] && may_call(order[i], kind, in_rank))
            return order[i];
    return LP_COMPUTE;
}

/* A wait in the C library belongs to the nearest caller that is something else. */
static int kind_by_stack(const lp_site *site, int kind)
{
    if (site->stack->mpi_entry)
        return LP_MPI;
    for (const lp_frame *frame = site->stack; frame->code && kind >= LP_ACTIVITIES;
         frame = frame->caller)
        kind = lp_activity_of_code(frame->code, frame->offset);
    return kind;
}

lp_activity lp_activity_at(const lp_site *site, gboolean in_rank)
{
    if (lp_code_is_own(site->code))
        return LP_OWN_WORK;
    if (site->code->in_kernel && !(site->stack && site->stack->mpi_entry))
        return LP_KERNEL;
    int kind = lp_activity_of_code(site->code, site->offset);
    kind = site->stack ? kind_by_stack(site, kind) : kind;
    if (kind < LP_ACTIVITIES)
        return kind;

    lp_activity caller = likely_caller(site, kind, in_rank);
    /* An MPI library that is linked statically, or that hardly runs between yields, is not seen. */
    return caller == LP_COMPUTE && kind != LP_POLLS && in_rank ? LP_MPI : caller;
}
