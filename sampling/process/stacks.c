#include "sampling/process/stacks.h"

struct lp_stacks {
    lp_writer *writer;
    lp_modules *modules;
    lp_jit *jit;
    GHashTable *frames;                        /* of lp_frame_record, by all but the ID */
    lp_frame_record chain[LP_MAX_STACK_DEPTH]; /* of the sample at hand, innermost first */
    unsigned depth;
};

void lp_ask_for_stacks(struct perf_event_attr *attr, lp_unwinding unwinding, unsigned stack_bytes)
{
    if (unwinding == LP_UNWIND_FP) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_kernel = 1;
    } else if (unwinding == LP_UNWIND_DWARF) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_stack_user = stack_bytes / 8 * 8;
        for (unsigned i = 0; i < lp_own_architecture()->count; i++)
            attr->sample_regs_user |= UINT64_C(1) << lp_own_architecture()->perf_numbers[i];
    }
}

static guint hash_frame(const void *data)
{
    const lp_frame_record *frame = data;
    return (guint)(((frame->caller * 1000003 + frame->module) * 1000003 + frame->offset) *
                       0x9e3779b97f4a7c15 >>
                   32);
}

static gboolean same_frame(const void *left, const void *right)
{
    const lp_frame_record *a = left, *b = right;
    return a->caller == b->caller && a->module == b->module && a->offset == b->offset;
}

lp_stacks *lp_stacks_new(lp_writer *writer, lp_modules *modules, lp_jit *jit)
{
    lp_stacks *stacks = g_new(lp_stacks, 1);
    stacks->writer = writer;
    stacks->modules = modules;
    stacks->jit = jit;
    stacks->frames = g_hash_table_new(hash_frame, same_frame);
    return stacks;
}

void lp_stacks_free(lp_stacks *stacks)
{
    g_hash_table_unref(stacks->frames);
    g_free(stacks);
}

void lp_stacks_forget(lp_stacks *stacks)
{
    g_hash_table_remove_all(stacks->frames);
}

static uint64_t store(lp_stacks *stacks, uint64_t root)
{
    uint64_t id = root;
    for (unsigned i = stacks->depth; i-- > 0;) {
        lp_frame_record *frame = &stacks->chain[i];
        frame->caller = id;
        const lp_frame_record *known = g_hash_table_lookup(stacks->frames, frame);
        if (!known && g_hash_table_size(stacks->frames) == LP_MAX_FRAMES)
            return LP_STACK_TOO_MANY;
        if (!known) {
            frame->id = LP_FIRST_FRAME + g_hash_table_size(stacks->frames);
            known = lp_writer_put(stacks->writer, LP_FRAME, frame);
            g_hash_table_add(stacks->frames, (void *)known);
        }
        id = known->id;
    }
    return id;
}

static void push(lp_stacks *stacks, const lp_thread *thread, const lp_mapping *mapping,
                 uint64_t address)
{
    stacks->chain[stacks->depth++] =
        (lp_frame_record){.module = lp_modules_use(stacks->modules, mapping->module),
                          .offset = lp_code_offset(stacks->jit, thread, mapping, address)};
}

static lp_step leave_generated(const lp_stacks *stacks, const lp_thread *thread, uint64_t address,
                               lp_frame_state *state)
{
    uint64_t into;
    return stacks->jit && lp_jit_is_trampoline(stacks->jit, thread, address, &into)
               ? lp_unwind_trampoline(state, into)
               : lp_unwind_frame_pointer(state);
}

uint64_t lp_stacks_of_calls(lp_stacks *stacks, const lp_thread *thread, const uint64_t *addresses,
                            unsigned count, uint64_t ending)
{
    stacks->depth = 0;
    for (unsigned i = 0; i < MIN(count, LP_MAX_STACK_DEPTH); i++) {
        const lp_mapping *mapping = lp_thread_mapping(thread, addresses[i]);
        if (!mapping)
            return store(stacks, LP_STACK_BROKEN);
        push(stacks, thread, mapping, addresses[i]);
    }
    return store(stacks, ending);
}

/* A return address may be the first of another line, or of another function. */
uint64_t lp_stacks_unwind(lp_stacks *stacks, const lp_thread *thread, lp_frame_state *state,
                          gboolean with_first)
{
    lp_step step = LP_STEP_TAKEN;
    const lp_mapping *mapping = NULL;
    stacks->depth = 0;
    for (; step == LP_STEP_TAKEN && stacks->depth < LP_MAX_STACK_DEPTH; with_first = TRUE) {
        uint64_t address = state->registers[state->architecture->pc] - !state->is_exact;
        if (!mapping || address < mapping->start || address >= mapping->end)
            mapping = lp_thread_mapping(thread, address);
        if (!mapping)
            return store(stacks, LP_STACK_BROKEN);
        if (with_first)
            push(stacks, thread, mapping, address);
        lp_unwinder *unwinder = lp_module_unwinder(mapping->module);
        step = unwinder
                   ? lp_unwind_step(unwinder, address - mapping->start + mapping->offset, state)
               : lp_module_is_generated(mapping->module)
                   ? leave_generated(stacks, thread, address, state)
                   : LP_STEP_NO_RULE;
        /* V8's built-in functions lie in a file, but are made like its generated code. */
        if (step == LP_STEP_NO_RULE && unwinder && stacks->jit &&
            lp_jit_has_map(stacks->jit, thread))
            step = lp_unwind_frame_pointer(state);
    }
    return store(stacks, step == LP_STEP_OUTERMOST ? LP_STACK_WHOLE
                         : step == LP_STEP_NO_RULE ? LP_STACK_BROKEN
                                                   : LP_STACK_TOO_DEEP);
}

/* An imported sample may be of another architecture: it is that of the binary at its address. */
static gboolean load_registers(lp_frame_state *state, const lp_thread *thread,
                               const struct perf_event_attr *attr, const lp_raw_sample *sample)
{
    const lp_mapping *mapping = lp_thread_mapping(thread, sample->ip);
    const lp_unwinder *unwinder = mapping ? lp_module_unwinder(mapping->module) : NULL;
    const lp_architecture *a = state->architecture =
        unwinder ? lp_unwinder_architecture(unwinder) : lp_own_architecture();
    for (unsigned i = 0; i < a->count; i++) {
        state->registers[i] = lp_sample_register(attr, sample, a->perf_numbers[i]);
        state->known |= (attr->sample_regs_user >> a->perf_numbers[i] & 1) << i;
    }
    state->stack_start = state->registers[a->sp];
    return state->stack_start && state->registers[a->pc];
}

/* The kernel's walk ends without a word. The C library calls main and each thread's function, and
 * seldom has frame pointers of its own, so a chain that ends there is whole unless a callback
 * such as qsort's has cut it; analysis/model/frames.c checks that by name. */
static uint64_t take_chain(lp_stacks *stacks, const lp_thread *thread, const lp_raw_sample *sample,
                           gboolean with_first)
{
    if (!sample->chain)
        return LP_STACK_BROKEN;
    const uint64_t *at = sample->chain, *end = at + sample->chain_length;
    while (at < end && *at++ != (uint64_t)PERF_CONTEXT_USER)
        continue;
    const lp_mapping *mapping = NULL;
    gboolean is_whole = FALSE, in_libc = FALSE;
    stacks->depth = 0;
    for (const uint64_t *first = at; at < end && stacks->depth < LP_MAX_STACK_DEPTH &&
                                     (mapping = lp_thread_mapping(thread, *at - (at > first)));
         at++) {
        if (at > first || with_first)
            push(stacks, thread, mapping, *at - (at > first));
        /* On AArch64 the chain goes on for one more frame, to the program's _start. */
        is_whole = in_libc;
        is_whole |= in_libc = at > first && lp_module_is_libc(mapping->module);
    }
    return store(stacks, is_whole ? LP_STACK_IN_LIBC : LP_STACK_BROKEN);
}

uint64_t lp_stacks_of_sample(lp_stacks *stacks, const lp_thread *thread,
                             const struct perf_event_attr *attr, const lp_raw_sample *sample,
                             gboolean in_user)
{
    if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
        return attr->sample_type & PERF_SAMPLE_CALLCHAIN
                   ? take_chain(stacks, thread, sample, !in_user)
                   : 0;
    lp_frame_state state = {
        .is_exact = TRUE, .stack = sample->stack, .stack_bytes = sample->stack_bytes};
    return load_registers(&state, thread, attr, sample)
               ? lp_stacks_unwind(stacks, thread, &state, !in_user)
               : LP_STACK_BROKEN;
}
