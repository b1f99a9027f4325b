#include "analysis/model/site.h"

lp_cell lp_site_label(const lp_site *site, uint64_t label)
{
    const lp_label_record *record = lp_records_find(site->part->records, LP_LABEL, &label);
    return lp_text(label && record ? record->text : NULL);
}

static lp_activity likely_caller(const lp_site *site, gboolean in_rank)
{
    static const lp_activity in_main[] = {LP_MPI, LP_GPU_WAIT, LP_OPENMP},
                             in_others[] = {LP_OPENMP, LP_GPU_WAIT, LP_MPI};
    lp_code *code = site->code;
    if (code->runtimes_of != site->part) {
        code->runtimes_of = site->part;
        code->runtimes = lp_part_runtimes(site->part);
    }
    const lp_activity *order = site->thread && site->thread->index > 0 ? in_others : in_main;
    for (size_t i = 0; i < G_N_ELEMENTS(in_main); i++)
        if (code->runtimes & 1U << order[i] && (in_rank || order[i] != LP_MPI))
            return order[i];
    return LP_COMPUTE;
}

/* A wait in the C library belongs to the nearest caller that is something else. */
static int kind_by_stack(const lp_site *site, int kind)
{
    if (site->stack->mpi_entry)
        return LP_MPI;
    for (const lp_frame *frame = site->stack;
         frame->code && (kind == LP_YIELDS || kind == LP_POLLS); frame = frame->caller)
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
    if (kind == LP_NAMED_LIKE_MPI)
        return in_rank ? LP_MPI : LP_COMPUTE;
    lp_activity caller = likely_caller(site, in_rank);
    /* An MPI library that is linked statically, or that hardly runs between yields, is not seen. */
    return caller == LP_COMPUTE && kind == LP_YIELDS && in_rank ? LP_MPI : caller;
}
