#include "symbols/unwind/unwind.h"

#include "symbols/elf/eh_frame.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/expression.h"

#include <dwarf.h>
#include <stdlib.h>

enum { AARCH64_LINK = 30, STACK_ALIGNMENT = 16 };

/* Where the caller's value of a register is: in the expression's result, or at that address. */
typedef struct {
    uint8_t number, is_value;
    uint16_t first, count; /* of the rule's ops */
} recovery;

typedef struct {
    enum { NONE, OUTERMOST, TABLE, LINKED, SIGNAL_RETURN } kind;
    gboolean is_signal;
    unsigned return_register, cfa_count, recovery_count;
    uint64_t clobbered;
    recovery *recoveries;
    Dwarf_Op *ops; /* the CFA's come first */
} rule;

struct lp_unwinder {
    Elf *elf;
    const lp_architecture *architecture;
    Dwarf_CFI *eh_frame;
    Dwarf *dwarf; /* opened only if .eh_frame lacks an address */
    gboolean tried_dwarf;
    GHashTable *rules;   /* by offset */
    lp_spans *functions; /* read when first needed */
};

static void free_rule(void *data)
{
    rule *r = data;
    g_free(r->recoveries);
    g_free(r->ops);
    g_free(r);
}

/* It is read, not mapped: a file that is rewritten in place would end us with SIGBUS. */
lp_unwinder *lp_unwinder_open(int fd)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    const lp_architecture *architecture =
        elf && gelf_getclass(elf) == ELFCLASS64 ? lp_architecture_of(lp_elf_machine(elf)) : NULL;
    if (!architecture)
        return NULL;
    lp_unwinder *unwinder = g_new(lp_unwinder, 1);
    *unwinder = (lp_unwinder){.architecture = architecture,
                              .eh_frame = dwarf_getcfi_elf(elf),
                              .rules = g_hash_table_new_full(NULL, NULL, NULL, free_rule)};
    unwinder->elf = g_steal_pointer(&elf);
    return unwinder;
}

void lp_unwinder_close(lp_unwinder *unwinder)
{
    g_hash_table_unref(unwinder->rules);
    g_clear_pointer(&unwinder->functions, lp_spans_free);
    dwarf_cfi_end(unwinder->eh_frame);
    dwarf_end(unwinder->dwarf);
    elf_end(unwinder->elf);
    g_free(unwinder);
}

const lp_architecture *lp_unwinder_architecture(const lp_unwinder *unwinder)
{
    return unwinder->architecture;
}

static gboolean has_section(Elf *elf, const char *name, const uint64_t *address)
{
    for (lp_section s = {0}; lp_elf_next_section(elf, &s);)
        if (g_strcmp0(s.name, name) == 0)
            return !address || *address - s.header.sh_addr < s.header.sh_size;
    return FALSE;
}

static Dwarf_Frame *find_frame(lp_unwinder *unwinder, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(unwinder->eh_frame, address, &frame) == 0)
        return frame;
    if (!unwinder->tried_dwarf && has_section(unwinder->elf, ".debug_frame", NULL))
        unwinder->dwarf = dwarf_begin_elf(unwinder->elf, DWARF_C_READ, NULL);
    unwinder->tried_dwarf = TRUE;
    return dwarf_cfi_addrframe(dwarf_getcfi(unwinder->dwarf), address, &frame) == 0 ? frame : NULL;
}

static void read_table(rule *r, Dwarf_Frame *frame, const lp_architecture *architecture)
{
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *given = NULL, room[3];
    size_t count = 0;
    if (return_register < 0 || return_register >= (int)architecture->count ||
        dwarf_frame_cfa(frame, &given, &count) != 0 || count == 0)
        return;
    GArray *ops = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Dwarf_Op)), given, count);
    GArray *recoveries = g_array_new(FALSE, FALSE, sizeof(recovery));
    *r = (rule){.kind = TABLE,
                .is_signal = is_signal,
                .return_register = return_register,
                .cfa_count = count};
    for (unsigned number = 0; number < architecture->count; number++) {
        if (dwarf_frame_register(frame, (int)number, room, &given, &count) != 0 ||
            (count == 0 && given) || ops->len + count > UINT16_MAX) {
            r->clobbered |= UINT64_C(1) << number;
        } else if (count) {
            unsigned last = given[count - 1].atom;
            recovery found = {number, last == DW_OP_stack_value || last == DW_OP_regx, ops->len,
                              count};
            g_array_append_val(recoveries, found);
            g_array_append_vals(ops, given, count);
        }
    }
    r->kind = r->clobbered >> return_register & 1 ? OUTERMOST : TABLE;
    r->recovery_count = recoveries->len;
    r->recoveries = (recovery *)g_array_free(recoveries, FALSE);
    r->ops = (Dwarf_Op *)g_array_free(ops, FALSE);
}

/* On AArch64 neither the PLT nor the vDSO's return from a signal handler has tables. */
static void recognise_code(rule *r, Elf *elf, uint64_t address)
{
    static const uint8_t sigreturn[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
    if (has_section(elf, ".plt", &address) || has_section(elf, ".iplt", &address)) {
        r->kind = LINKED;
        return;
    }
    lp_cursor code = lp_elf_code_at(elf, (address + 3) / 4 * 4);
    if (code.left >= sizeof sigreturn && memcmp(code.at, sigreturn, sizeof sigreturn) == 0)
        r->kind = SIGNAL_RETURN;
}

/* The dynamic loader's entry code has no tables. */
static gboolean is_near_entry(Elf *elf, uint64_t address)
{
    enum { ENTRY_CODE_BYTES = 96 };
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) && header.e_entry && !has_section(elf, ".interp", NULL) &&
           has_section(elf, ".dynamic", NULL) && !has_section(elf, ".init_array", NULL) &&
           address - header.e_entry < ENTRY_CODE_BYTES;
}

static const rule *rule_at(lp_unwinder *unwinder, uint64_t offset)
{
    rule *r = g_hash_table_lookup(unwinder->rules, GSIZE_TO_POINTER(offset));
    if (r)
        return r;
    g_hash_table_insert(unwinder->rules, GSIZE_TO_POINTER(offset), r = g_new0(rule, 1));
    uint64_t address;
    if (!lp_elf_translate(unwinder->elf, offset, TRUE, &address))
        return r;
    Dwarf_Frame *frame = find_frame(unwinder, address);
    if (frame)
        read_table(r, frame, unwinder->architecture);
    else if (is_near_entry(unwinder->elf, address))
        r->kind = OUTERMOST;
    else if (unwinder->architecture->machine == EM_AARCH64)
        recognise_code(r, unwinder->elf, address);
    free(frame);
    return r;
}

static lp_step return_to(lp_frame_state *state, uint64_t address, gboolean is_exact)
{
    /* Pointer authentication signs a return address in its upper bits. */
    if (state->architecture->machine == EM_AARCH64)
        address &= (UINT64_C(1) << 48) - 1;
    state->registers[state->architecture->pc] = address;
    state->known |= UINT64_C(1) << state->architecture->pc;
    state->is_exact = is_exact;
    return address ? LP_STEP_TAKEN : LP_STEP_NO_RULE;
}

static lp_step follow_table(const rule *r, lp_frame_state *state)
{
    uint64_t cfa, values[LP_MAX_REGISTERS], found = 0, lost = r->clobbered;
    unsigned sp = state->architecture->sp;
    lp_step step = lp_evaluate_expression(r->ops, r->cfa_count, state, 0, &cfa);
    if (step != LP_STEP_TAKEN) {
        /* A frame that has realigned the stack keeps its CFA beside its frame pointer. */
        state->missed_address = state->registers[state->architecture->fp];
        return step;
    }
    for (const recovery *at = r->recoveries; at < r->recoveries + r->recovery_count; at++) {
        uint64_t *value = &values[at->number], bit = UINT64_C(1) << at->number;
        step = lp_evaluate_expression(r->ops + at->first, at->count, state, cfa, value);
        /* In an epilogue the tables still name the slots of registers that have been popped. */
        if (step == LP_STEP_TAKEN && !at->is_value && *value < state->stack_start &&
            at->number != state->architecture->pc)
            continue;
        if (step == LP_STEP_TAKEN && !at->is_value && !lp_stack_word(state, *value, value)) {
            step = LP_STEP_OUT_OF_COPY;
            state->missed_address = *value;
        }
        if (step != LP_STEP_TAKEN && at->number == r->return_register)
            return step;
        *(step == LP_STEP_TAKEN ? &found : &lost) |= bit;
    }
    gboolean rises = r->is_signal || cfa > state->registers[sp] ||
                     (cfa == state->registers[sp] && state->is_exact);
    state->registers[sp] = cfa;
    for (uint64_t left = found; left; left &= left - 1)
        state->registers[__builtin_ctzll(left)] = values[__builtin_ctzll(left)];
    state->known = (state->known & ~lost) | found | UINT64_C(1) << sp;
    if (!rises || !(state->known >> r->return_register & 1))
        return LP_STEP_NO_RULE;

    /* Libraries of coroutines begin a stack with a return address of 0. A CFA that is not aligned
     * shows that the tables are wrong, and that the 0 is something else. */
    uint64_t return_address = state->registers[r->return_register];
    if (return_address == 0 && !r->is_signal && cfa % STACK_ALIGNMENT == 0)
        return LP_STEP_OUTERMOST;
    return return_to(state, return_address, r->is_signal);
}

/* The kernel's rt_sigframe: a siginfo_t, then a ucontext_t whose registers end in sp and pc. */
static lp_step follow_signal_frame(lp_frame_state *state)
{
    enum { REGISTERS_AT = 128 + 176 + 8 };
    uint64_t start = state->registers[state->architecture->sp] + REGISTERS_AT;
    for (unsigned i = 0; i < state->architecture->count; i++)
        if (!lp_stack_word(state, start + 8 * i, &state->registers[i]))
            return LP_STEP_OUT_OF_COPY;
    state->known = UINT64_MAX;
    return return_to(state, state->registers[state->architecture->pc], TRUE);
}

lp_step lp_unwind_step(lp_unwinder *unwinder, uint64_t offset, lp_frame_state *state)
{
    const rule *r = rule_at(unwinder, offset);
    if (unwinder->architecture != state->architecture)
        return LP_STEP_NO_RULE;
    switch (r->kind) {
    case OUTERMOST:
        return LP_STEP_OUTERMOST;
    case TABLE:
        return follow_table(r, state);
    case LINKED:
        return state->is_exact ? return_to(state, state->registers[AARCH64_LINK], FALSE)
                               : LP_STEP_NO_RULE;
    case SIGNAL_RETURN:
        return follow_signal_frame(state);
    default:
        return LP_STEP_NO_RULE;
    }
}

/* Where the rule says that a register is saved, given only the frame pointer; 0 if it cannot. */
static uint64_t slot_of(const rule *r, unsigned number, const lp_frame_state *state)
{
    uint64_t cfa = 0, slot = 0;
    if (lp_evaluate_expression(r->ops, r->cfa_count, state, 0, &cfa) != LP_STEP_TAKEN)
        cfa = 0;

    for (const recovery *at = r->recoveries; at < r->recoveries + r->recovery_count; at++)
        if (at->number == number && !at->is_value &&
            lp_evaluate_expression(r->ops + at->first, at->count, state, cfa, &slot) ==
                LP_STEP_TAKEN)
            return slot;
    return 0;
}

gboolean lp_unwinder_has_frame_record(lp_unwinder *unwinder, uint64_t offset)
{
    const rule *r = rule_at(unwinder, offset);
    if (r->kind != TABLE || r->is_signal)
        return FALSE;

    const uint64_t any_address = UINT64_C(1) << 40;
    const lp_architecture *a = unwinder->architecture;
    lp_frame_state state = {.architecture = a, .known = UINT64_C(1) << a->fp};
    state.registers[a->fp] = any_address;
    if (slot_of(r, a->fp, &state) != any_address)
        return FALSE;

    /* A frame that realigns the stack has its CFA in memory, and a copy of the return address in
     * the usual place. */
    uint64_t cfa;
    gboolean is_realigned =
        lp_evaluate_expression(r->ops, r->cfa_count, &state, 0, &cfa) == LP_STEP_OUT_OF_COPY;
    return is_realigned || slot_of(r, r->return_register, &state) == any_address + 8;
}

gboolean lp_unwinder_is_outermost(lp_unwinder *unwinder, uint64_t offset)
{
    return rule_at(unwinder, offset)->kind == OUTERMOST;
}

uint64_t lp_unwinder_function_start(lp_unwinder *unwinder, uint64_t offset)
{
    uint64_t address;
    if (!lp_elf_translate(unwinder->elf, offset, TRUE, &address))
        return 0;
    if (!unwinder->functions)
        unwinder->functions = lp_frames_read(unwinder->elf);

    const lp_span *function = lp_spans_find(unwinder->functions, address);
    return function ? offset - (address - function->start) : 0;
}

gboolean lp_unwinder_is_planted_return(lp_unwinder *unwinder, uint64_t offset)
{
    return rule_at(unwinder, offset - 1)->kind == NONE && rule_at(unwinder, offset)->kind != NONE;
}

lp_step lp_unwind_frame_pointer(lp_frame_state *state)
{
    const lp_architecture *a = state->architecture;
    uint64_t fp = state->registers[a->fp], caller;
    if (!(state->known >> a->fp & 1) || fp < state->registers[a->sp])
        return LP_STEP_NO_RULE;

    state->missed_address = fp + 8;
    if (!lp_stack_word(state, fp, &state->registers[a->fp]) ||
        !lp_stack_word(state, fp + 8, &caller))
        return LP_STEP_OUT_OF_COPY;
    state->registers[a->sp] = fp + 16;
    state->known = UINT64_C(1) << a->fp | UINT64_C(1) << a->sp;
    return return_to(state, caller, FALSE);
}

/* Each is one call in a frame of two words, in which only some builds keep the frame pointer. On
 * x86-64 the stack is aligned only while the frame is there. */
lp_step lp_unwind_trampoline(lp_frame_state *state, uint64_t into)
{
    const lp_architecture *a = state->architecture;
    uint64_t sp = state->registers[a->sp], caller;
    if (a->machine == EM_AARCH64 && state->is_exact && into == 0)
        return return_to(state, state->registers[AARCH64_LINK], FALSE);
    gboolean has_frame = !state->is_exact || sp % 16 == 0;
    if (!lp_stack_word(state, has_frame ? sp + 8 : sp, &caller))
        return LP_STEP_OUT_OF_COPY;
    if (has_frame && state->registers[a->fp] == sp)
        lp_stack_word(state, sp, &state->registers[a->fp]);
    state->registers[a->sp] = sp + (has_frame ? 16 : 8);
    return return_to(state, caller, FALSE);
}
