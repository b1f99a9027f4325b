#include "sampling/process/stacks.h"

#include "sampling/process/rewind.h"
#include "symbols/unwind/stack_effect.h"

#include <unistd.h>

struct lp_stacks {
    lp_writer *writer;
    lp_modules *modules;
    lp_jit *jit;
    GHashTable *frames;                        /* of lp_frame_record, by all but the ID */
    lp_frame_record chain[LP_MAX_STACK_DEPTH]; /* of the sample at hand, innermost first */
    unsigned depth;

    /* For precise samples: */
    lp_code_place innermost[LP_REWIND_DEPTH]; /* of the chain */
    lp_rewinder *rewinder;
    uint64_t late_tries,
        late_failures; /* to unwind from the interrupt, where the event's would do */
};

void lp_ask_for_stacks(struct perf_event_attr *attr, lp_unwinding unwinding, unsigned stack_bytes)
{
    /* Beside a copy of the stack, the kernel's chain leads past frames that are too large for it.
     */
    if (unwinding != LP_NO_STACKS) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_kernel = 1;
    }

    if (unwinding == LP_UNWIND_DWARF) {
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
    lp_stacks *stacks = g_new0(lp_stacks, 1);
    stacks->rewinder = lp_rewinder_new();
    stacks->writer = writer;
    stacks->modules = modules;
    stacks->jit = jit;
    stacks->frames = g_hash_table_new(hash_frame, same_frame);
    return stacks;
}

void lp_stacks_free(lp_stacks *stacks)
{
    g_hash_table_unref(stacks->frames);
    lp_rewinder_free(stacks->rewinder);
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

static uint64_t offset_in(const lp_mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}

static lp_code_place place_of(const lp_mapping *mapping, uint64_t address)
{
    return (lp_code_place){mapping->module, offset_in(mapping, address), address};
}

static void push(lp_stacks *stacks, const lp_thread *thread, const lp_mapping *mapping,
                 uint64_t address)
{
    if (stacks->depth < LP_REWIND_DEPTH)
        stacks->innermost[stacks->depth] = place_of(mapping, address);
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
static uint64_t address_of(const lp_frame_state *state)
{
    return state->registers[state->architecture->pc] - !state->is_exact;
}

static lp_step step_out(const lp_stacks *stacks, const lp_thread *thread, const lp_mapping *mapping,
                        lp_frame_state *state)
{
    uint64_t address = address_of(state);
    lp_unwinder *unwinder = lp_module_unwinder(mapping->module);
    state->missed_address = 0;
    if (!unwinder && lp_module_is_generated(mapping->module))
        return leave_generated(stacks, thread, address, state);
    if (!unwinder)
        return LP_STEP_NO_RULE;

    /* V8's built-in functions lie in a file, but are made like its generated code. */
    lp_step step = lp_unwind_step(unwinder, offset_in(mapping, address), state);
    if (step == LP_STEP_NO_RULE && stacks->jit && lp_jit_has_map(stacks->jit, thread))
        return lp_unwind_frame_pointer(state);
    return step;
}

static gboolean begins_coroutine(const lp_mapping *mapping, uint64_t return_address)
{
    lp_unwinder *unwinder = lp_module_unwinder(mapping->module);
    return unwinder && lp_unwinder_is_planted_return(unwinder, offset_in(mapping, return_address));
}

static uint64_t ending_beyond_copy(const lp_frame_state *state)
{
    uint64_t needed_bytes = state->missed_address - state->stack_start;
    gboolean larger_copy_helps = !state->missed_address || needed_bytes < LP_MOST_STACK_BYTES;
    return larger_copy_helps ? LP_STACK_TOO_DEEP : LP_STACK_OUT_OF_REACH;
}

/* Fills the chain, leaves the state at its last frame, and returns an LP_STACK_ number. */
static uint64_t unwind(lp_stacks *stacks, const lp_thread *thread, lp_frame_state *state,
                       gboolean with_first)
{
    const lp_mapping *mapping = NULL;
    for (stacks->depth = 0; stacks->depth < LP_MAX_STACK_DEPTH; with_first = TRUE) {
        uint64_t address = address_of(state);
        if (!mapping || address < mapping->start || address >= mapping->end)
            mapping = lp_thread_mapping(thread, address);
        if (!mapping)
            return LP_STACK_BROKEN;

        gboolean is_return = !state->is_exact;
        lp_step step = step_out(stacks, thread, mapping, state);
        if (step == LP_STEP_NO_RULE && is_return && begins_coroutine(mapping, address + 1)) {
            push(stacks, thread, mapping, address + 1);
            return LP_STACK_WHOLE;
        }

        if (with_first)
            push(stacks, thread, mapping, address);
        if (step == LP_STEP_OUTERMOST)
            return LP_STACK_WHOLE;
        if (step == LP_STEP_NO_RULE)
            return LP_STACK_BROKEN;
        if (step == LP_STEP_OUT_OF_COPY)
            return ending_beyond_copy(state);
    }
    return LP_STACK_TOO_LONG;
}

uint64_t lp_stacks_unwind(lp_stacks *stacks, const lp_thread *thread, lp_frame_state *state,
                          gboolean with_first)
{
    return store(stacks, unwind(stacks, thread, state, with_first));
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

/* It begins with the program counter. */
static const uint64_t *user_chain(const lp_raw_sample *sample)
{
    const uint64_t *at = sample->chain, *end = at + sample->chain_length;
    while (at < end && *at++ != (uint64_t)PERF_CONTEXT_USER)
        continue;
    return at;
}

/* Repeats the kernel's walk within the copy, to find the entry that it has read through the state's
 * frame pointer. NULL if it never came there, as when a callee has other uses for that register. */
static const uint64_t *find_in_chain(const lp_frame_state *state, uint64_t first_fp,
                                     const lp_raw_sample *sample)
{
    unsigned fp_number = state->architecture->fp;
    const uint64_t *program_counter = user_chain(sample),
                   *end = sample->chain + sample->chain_length;
    if (program_counter == end || !(state->known >> fp_number & 1))
        return NULL;

    uint64_t fp = first_fp, return_address;
    for (const uint64_t *at = program_counter + 1; at < end; at++) {
        if (fp == state->registers[fp_number])
            return at;

        gboolean agrees = lp_stack_word(state, fp + 8, &return_address) && return_address == *at;
        if (!agrees || !lp_stack_word(state, fp, &fp))
            return NULL;
    }
    return NULL;
}

/* Goes on from the frame where the copy has ended. An entry of the kernel's chain is the caller
 * only if the tables say that the frame before it keeps a frame pointer, as every one with an array
 * of variable size does. Returns how the stack ends, which is `ending` if the chain does too. */
static uint64_t go_on_by_chain(lp_stacks *stacks, const lp_thread *thread,
                               const lp_frame_state *state, uint64_t first_fp,
                               const lp_raw_sample *sample, uint64_t ending)
{
    const uint64_t *first = find_in_chain(state, first_fp, sample);
    const uint64_t *end = sample->chain + sample->chain_length;
    uint64_t address = address_of(state);
    const lp_mapping *mapping = lp_thread_mapping(thread, address);

    for (const uint64_t *at = first; at && stacks->depth < LP_MAX_STACK_DEPTH; at++) {
        lp_unwinder *unwinder = lp_module_unwinder(mapping->module);
        uint64_t offset = offset_in(mapping, address);
        if (unwinder && lp_unwinder_is_outermost(unwinder, offset))
            return LP_STACK_WHOLE;

        gboolean has_record = unwinder && lp_unwinder_has_frame_record(unwinder, offset);
        if (!has_record && at > first && lp_module_is_libc(mapping->module))
            return LP_STACK_IN_LIBC;
        if (!has_record || at == end)
            break;

        address = *at - 1;
        mapping = lp_thread_mapping(thread, address);
        if (!mapping)
            break;
        push(stacks, thread, mapping, address);
    }
    return ending;
}

/* The kernel's walk ends without a word. The C library calls main and each thread's function, and
 * seldom has frame pointers of its own, so a chain that ends there is whole unless a callback
 * such as qsort's has cut it; analysis/model/frames.c checks that by name. */
static uint64_t take_chain(lp_stacks *stacks, const lp_thread *thread, const lp_raw_sample *sample,
                           gboolean with_first)
{
    stacks->depth = 0;
    if (!sample->chain)
        return LP_STACK_BROKEN;
    const uint64_t *at = user_chain(sample), *end = sample->chain + sample->chain_length;
    const lp_mapping *mapping = NULL;
    gboolean is_whole = FALSE, in_libc = FALSE;
    for (const uint64_t *first = at; at < end && stacks->depth < LP_MAX_STACK_DEPTH &&
                                     (mapping = lp_thread_mapping(thread, *at - (at > first)));
         at++) {
        if (at > first || with_first)
            push(stacks, thread, mapping, *at - (at > first));
        /* On AArch64 the chain goes on for one more frame, to the program's _start. */
        is_whole = in_libc;
        is_whole |= in_libc = at > first && lp_module_is_libc(mapping->module);
    }
    return is_whole ? LP_STACK_IN_LIBC : LP_STACK_BROKEN;
}

/* A sample with a copy of the stack, and the registers that came with it. */
typedef struct {
    const lp_thread *thread;
    const struct perf_event_attr *attr;
    const lp_raw_sample *sample;
    lp_frame_state first;
    lp_code_place event; /* of a precise sample */
} snapshot;

static uint64_t unwind_copy(lp_stacks *stacks, const snapshot *shot, lp_frame_state state,
                            gboolean with_first)
{
    const lp_raw_sample *sample = shot->sample;
    uint64_t first_fp = state.registers[state.architecture->fp];
    uint64_t ending = unwind(stacks, shot->thread, &state, with_first);
    if (ending != LP_STACK_TOO_DEEP && ending != LP_STACK_OUT_OF_REACH)
        return ending;

    /* The kernel stops copying at the first page that is not in memory. */
    if (sample->stack_bytes < shot->attr->sample_stack_user)
        ending = LP_STACK_OUT_OF_REACH;
    if (sample->chain)
        ending = go_on_by_chain(stacks, shot->thread, &state, first_fp, sample, ending);
    return ending;
}

/* A wrong rule finds a 0 now and then, which ends a stack, but hardly two return addresses. */
static gboolean is_believable(const lp_stacks *stacks, uint64_t ending)
{
    return ending != LP_STACK_BROKEN && stacks->depth > 2;
}

static uint64_t unwind_from_interrupt(lp_stacks *stacks, const snapshot *shot)
{
    lp_frame_state state = shot->first;

    state.registers[state.architecture->pc] = lp_sample_interrupted_at(shot->sample);
    return unwind_copy(stacks, shot, state, TRUE);
}

/* The state is that of the callee's caller, but for a return address that is no longer on the
 * stack. This tries those that the callee is known to have had. */
static uint64_t unwind_after_return(lp_stacks *stacks, const snapshot *shot, lp_frame_state state,
                                    lp_code_place callee)
{
    const lp_code_place *call;

    for (unsigned i = 0; (call = lp_rewinder_call(stacks->rewinder, callee, i)); i++) {
        state.registers[state.architecture->pc] = call->address + 1;
        state.is_exact = FALSE;

        uint64_t ending = unwind_copy(stacks, shot, state, TRUE);
        if (is_believable(stacks, ending))
            return ending;
    }
    return LP_STACK_BROKEN;
}

/* For registers as the event's own instruction has left them. */
static uint64_t unwind_from_event(lp_stacks *stacks, const snapshot *shot)
{
    uint8_t code[LP_STACK_EFFECT_BYTES];
    lp_stack_effect effect = {LP_KEEPS_STACK, 0};
    if (pread(lp_module_fd(shot->event.module), code, sizeof code, (off_t)shot->event.offset) ==
        sizeof code)
        effect = lp_x86_stack_effect(code);
    if (effect.kind == LP_RETURNS)
        return unwind_after_return(stacks, shot, shot->first, shot->event);

    lp_frame_state state = shot->first;
    state.registers[state.architecture->pc] += effect.length_bytes;
    if (effect.kind == LP_CALLS)
        state.registers[state.architecture->sp] += sizeof(uint64_t);
    uint64_t ending = unwind_copy(stacks, shot, state, TRUE);
    gboolean is_cut =
        ending == LP_STACK_BROKEN || (ending == LP_STACK_WHOLE && !is_believable(stacks, ending));
    if (!is_cut || stacks->depth == 0 || stacks->depth > LP_MOST_RETURNS)
        return ending;

    /* The copy is made at the interrupt, when other calls may have used the innermost frames. */
    unwind(stacks, shot->thread, &state, TRUE);
    return unwind_after_return(stacks, shot, state, stacks->innermost[stacks->depth - 1]);
}

/* Up to Cascade Lake, and on any CPU under older kernels, all registers but the program counter are
 * the interrupt's (setup_pebs_fixed_sample_data). From Ice Lake on, newer kernels take them from
 * the PEBS record (setup_pebs_adaptive_sample_data). Only the outcome tells which it is. */
static uint64_t unwind_precise(lp_stacks *stacks, const snapshot *shot)
{
    enum { LEAST_FAILURES = 8, ONE_IN = 20 };
    gboolean has_early_registers =
        stacks->late_failures >= LEAST_FAILURES + stacks->late_tries / ONE_IN;
    uint64_t ending;

    if (!has_early_registers) {
        stacks->late_tries++;
        ending = unwind_from_interrupt(stacks, shot);
        if (is_believable(stacks, ending))
            return ending;
    }

    ending = unwind_from_event(stacks, shot);
    if (!is_believable(stacks, ending))
        return unwind_from_interrupt(stacks, shot);

    stacks->late_failures += !has_early_registers;
    return ending;
}

/* The chain begins with the interrupt's own frame. Leaves the callers that the event had. */
static void rewind_chain(lp_stacks *stacks, lp_code_place event)
{
    unsigned count = MIN(stacks->depth, LP_REWIND_DEPTH);
    lp_rewinder_learn(stacks->rewinder, stacks->innermost, count);
    lp_rewound rewound = lp_rewind(stacks->rewinder, event, stacks->innermost, count);

    unsigned kept =
        MIN(stacks->depth - rewound.first_kept, LP_MAX_STACK_DEPTH - rewound.call_count);
    memmove(stacks->chain + rewound.call_count, stacks->chain + rewound.first_kept,
            kept * sizeof *stacks->chain);
    stacks->depth = rewound.call_count + kept;

    for (unsigned i = 0; i < rewound.call_count; i++)
        stacks->chain[i] =
            (lp_frame_record){.module = lp_modules_use(stacks->modules, rewound.calls[i].module),
                              .offset = rewound.calls[i].offset};
}

uint64_t lp_stacks_of_sample(lp_stacks *stacks, const lp_thread *thread,
                             const struct perf_event_attr *attr, const lp_raw_sample *sample,
                             gboolean in_user)
{
    gboolean has_copy = (attr->sample_type & PERF_SAMPLE_STACK_USER) != 0;
    gboolean has_callers = attr->sample_type & PERF_SAMPLE_CALLCHAIN && attr->sample_max_stack != 1;
    if (!has_copy && !has_callers)
        return 0;

    snapshot shot = {
        .thread = thread,
        .attr = attr,
        .sample = sample,
        .first = {.is_exact = TRUE, .stack = sample->stack, .stack_bytes = sample->stack_bytes}};
    if (has_copy && !load_registers(&shot.first, thread, attr, sample))
        return LP_STACK_BROKEN;

    const lp_mapping *mapping = lp_thread_mapping(thread, sample->ip);
    gboolean is_precise =
        attr->precise_ip && in_user && mapping && lp_sample_interrupted_at(sample);
    if (is_precise)
        shot.event = place_of(mapping, sample->ip);

    uint64_t ending;
    if (!has_copy)
        ending = take_chain(stacks, thread, sample, !in_user || is_precise);
    else if (is_precise)
        ending = unwind_precise(stacks, &shot);
    else
        ending = unwind_copy(stacks, &shot, shot.first, !in_user);

    if (is_precise)
        rewind_chain(stacks, shot.event);
    return store(stacks, ending);
}
