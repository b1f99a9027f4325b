/* The format is that of section 6.4 of DWARF 5, with the LSB's changes for .eh_frame. */
#include "probes/preload/cfi.h"

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
enum { SP_REGISTER = 7, FP_REGISTER = 6, RETURN_REGISTER = 16 };
#else
enum { SP_REGISTER = 31, FP_REGISTER = 29, RETURN_REGISTER = 30 };
#endif

enum { MOST_REMEMBERED = 4, OPERAND_MASK = 0x3f };

/* libgcc exports this, but declares it in no installed header. */
typedef struct {
    uintptr_t text, data, function;
} table_bases;
const uint8_t *find_entry(uintptr_t address, table_bases *bases) __asm__("_Unwind_Find_FDE");

typedef struct {
    lp_saved_kind kind;
    int64_t offset;
} saved;

typedef struct {
    lp_cfa_kind cfa_kind;
    int64_t cfa_offset;
    saved fp, return_address;
} row;

typedef struct {
    const uint8_t *at, *end;
    uint64_t code_factor, location;
    int64_t data_factor;
    unsigned address_bytes;
    bool has_augmentation, is_unusual;
    row now, initial, remembered[MOST_REMEMBERED];
    unsigned remembered_count;
} reader;

static uint64_t take_fixed(reader *r, unsigned bytes)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++)
        value |= (uint64_t)*r->at++ << 8 * i;
    return value;
}

static uint64_t take_unsigned(reader *r)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *r->at++;
        value |= (uint64_t)(byte & 0x7f) << shift % 64;
        if (!(byte & 0x80))
            return value;
    }
}

static int64_t take_signed(reader *r)
{
    const uint8_t *first = r->at;
    uint64_t value = take_unsigned(r);

    uint64_t bits = 7 * (r->at - first);
    bool is_negative = r->at[-1] & 0x40;
    if (is_negative && bits < 64)
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static unsigned take_encoding_size(reader *r)
{
    uint8_t encoding = *r->at++;
    r->is_unusual |= (encoding & 0x70) == DW_EH_PE_aligned;

    switch (encoding & 0x07) {
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
        return 8;
    default:
        r->is_unusual = true;
        return 0;
    }
}

static void enter_entry(reader *r, const uint8_t *entry)
{
    r->at = entry;
    uint64_t length = take_fixed(r, 4);
    r->end = r->at + length;
    r->is_unusual |= length == UINT32_MAX;
}

static void take_augmentation(reader *r, const char *letters)
{
    uint64_t length = take_unsigned(r);
    const uint8_t *end = r->at + length;

    for (; *letters && !r->is_unusual; letters++) {
        if (*letters == 'R') {
            r->address_bytes = take_encoding_size(r);
        } else if (*letters == 'P') {
            unsigned personality_bytes = take_encoding_size(r);
            r->at += personality_bytes;
        } else if (*letters == 'L') {
            r->at++;
        } else if (*letters != 'B') { /* which key signs return addresses on AArch64 */
            r->is_unusual = true;
        }
    }
    r->at = end;
}

/* Reads a common information entry up to its instructions. */
static void take_common_header(reader *r)
{
    r->at += 4;
    uint8_t version = *r->at++;
    const char *augmentation = (const char *)r->at;
    r->at += strlen(augmentation) + 1;

    r->has_augmentation = *augmentation == 'z';
    r->is_unusual |= (version != 1 && version != 3) || (*augmentation && !r->has_augmentation);
    if (r->is_unusual)
        return;

    r->code_factor = take_unsigned(r);
    r->data_factor = take_signed(r);
    r->is_unusual |= take_unsigned(r) != RETURN_REGISTER;
    r->address_bytes = sizeof(void *);
    if (r->has_augmentation)
        take_augmentation(r, augmentation + 1);
}

static void save(reader *r, uint64_t number, lp_saved_kind kind, int64_t offset)
{
    if (number == FP_REGISTER)
        r->now.fp = (saved){kind, offset};
    else if (number == RETURN_REGISTER)
        r->now.return_address = (saved){kind, offset};
    else if (number == SP_REGISTER)
        r->is_unusual = true;
}

static void restore(reader *r, uint64_t number)
{
    if (number == FP_REGISTER)
        r->now.fp = r->initial.fp;
    else if (number == RETURN_REGISTER)
        r->now.return_address = r->initial.return_address;
}

static void take_cfa_register(reader *r)
{
    uint64_t number = take_unsigned(r);

    if (number == SP_REGISTER)
        r->now.cfa_kind = LP_CFA_FROM_SP;
    else if (number == FP_REGISTER)
        r->now.cfa_kind = LP_CFA_FROM_FP;
    else
        r->now.cfa_kind = LP_CFA_UNUSUAL;
}

/* Returns whether the expression is "the frame pointer plus *offset", or with `loads` the word
 * there. */
static bool take_expression(reader *r, bool loads, int64_t *offset)
{
    uint64_t length = take_unsigned(r);
    const uint8_t *end = r->at + length;

    bool is_known = length >= 2 && *r->at++ == DW_OP_breg0 + FP_REGISTER;
    if (is_known)
        *offset = take_signed(r);
    if (is_known && loads)
        is_known = r->at < end && *r->at++ == DW_OP_deref;
    is_known &= r->at == end;

    r->at = end;
    return is_known;
}

/* The instructions whose first operand is a register that they give a rule. */
static void take_register_rule(reader *r, uint8_t opcode)
{
    uint64_t number = take_unsigned(r);
    int64_t offset = 0;

    switch (opcode) {
    case DW_CFA_offset_extended:
        save(r, number, LP_SAVED_NEAR_CFA, (int64_t)take_unsigned(r) * r->data_factor);
        break;
    case DW_CFA_offset_extended_sf:
        save(r, number, LP_SAVED_NEAR_CFA, take_signed(r) * r->data_factor);
        break;
    case DW_CFA_restore_extended:
        restore(r, number);
        break;
    case DW_CFA_undefined:
        save(r, number, LP_SAVED_NOWHERE, 0);
        break;
    case DW_CFA_same_value:
        save(r, number, LP_SAVED_IN_PLACE, 0);
        break;
    case DW_CFA_register:
        take_unsigned(r);
        save(r, number, LP_SAVED_UNUSUAL, 0);
        break;
    case DW_CFA_expression:
        if (take_expression(r, false, &offset))
            save(r, number, LP_SAVED_NEAR_FP, offset);
        else
            save(r, number, LP_SAVED_UNUSUAL, 0);
        break;
    default:
        r->is_unusual = true;
    }
}

static void take_extended(reader *r, uint8_t opcode)
{
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on AArch64: the return address is signed from here, or not */
        break;
    case DW_CFA_GNU_args_size:
        take_unsigned(r);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        r->location += take_fixed(r, 1U << (opcode - DW_CFA_advance_loc1)) * r->code_factor;
        break;
    case DW_CFA_def_cfa:
        take_cfa_register(r);
        r->now.cfa_offset = (int64_t)take_unsigned(r);
        break;
    case DW_CFA_def_cfa_register:
        take_cfa_register(r);
        break;
    case DW_CFA_def_cfa_offset:
        r->now.cfa_offset = (int64_t)take_unsigned(r);
        break;
    case DW_CFA_def_cfa_expression:
        r->now.cfa_kind =
            take_expression(r, true, &r->now.cfa_offset) ? LP_CFA_STORED : LP_CFA_UNUSUAL;
        break;
    case DW_CFA_remember_state:
        r->is_unusual |= r->remembered_count == MOST_REMEMBERED;
        if (!r->is_unusual)
            r->remembered[r->remembered_count++] = r->now;
        break;
    case DW_CFA_restore_state:
        r->is_unusual |= r->remembered_count == 0;
        if (!r->is_unusual)
            r->now = r->remembered[--r->remembered_count];
        break;
    default:
        take_register_rule(r, opcode);
    }
}

static void run_to(reader *r, uint64_t address)
{
    while (!r->is_unusual && r->at < r->end && r->location <= address) {
        uint8_t opcode = *r->at++, operand = opcode & OPERAND_MASK;

        switch (opcode & ~OPERAND_MASK) {
        case DW_CFA_advance_loc:
            r->location += operand * r->code_factor;
            break;
        case DW_CFA_offset:
            save(r, operand, LP_SAVED_NEAR_CFA, (int64_t)take_unsigned(r) * r->data_factor);
            break;
        case DW_CFA_restore:
            restore(r, operand);
            break;
        default:
            take_extended(r, opcode);
        }
    }
}

static lp_frame_rule rule_of(const row *found)
{
    if (found->return_address.kind == LP_SAVED_NOWHERE)
        return (lp_frame_rule){.cfa_kind = LP_CFA_OUTERMOST};

    lp_frame_rule rule = {found->cfa_kind, found->fp.kind, (int32_t)found->cfa_offset,
                          (int32_t)found->fp.offset, (int32_t)found->return_address.offset};
    bool fits = rule.cfa_offset == found->cfa_offset && rule.fp_offset == found->fp.offset &&
                rule.return_offset == found->return_address.offset;
    bool knows_fp = found->fp.kind != LP_SAVED_NOWHERE && found->fp.kind != LP_SAVED_UNUSUAL;
    if (!fits || !knows_fp || found->return_address.kind != LP_SAVED_NEAR_CFA)
        rule.cfa_kind = LP_CFA_UNUSUAL;
    return rule;
}

/* On AArch64 the return from a signal handler has no table; libgcc knows it by its code. */
static bool may_end_a_signal(uint64_t address __attribute__((unused)))
{
#ifdef __aarch64__
    return (address + 1) % 4 == 0 && *(const uint32_t *)(address + 1) == 0xd2801168;
#else
    return false;
#endif
}

lp_frame_rule lp_read_frame_rule(uint64_t address)
{
    static const lp_frame_rule unusual = {.cfa_kind = LP_CFA_UNUSUAL};
    table_bases bases;
    const uint8_t *entry = find_entry(address, &bases);
    if (!entry)
        return may_end_a_signal(address) ? unusual : (lp_frame_rule){.cfa_kind = LP_CFA_NO_TABLE};

    reader r = {.at = entry + 4, .location = bases.function, .now.cfa_kind = LP_CFA_UNUSUAL};
    enter_entry(&r, entry + 4 - take_fixed(&r, 4));
    take_common_header(&r);
    run_to(&r, address);
    r.initial = r.now;

    enter_entry(&r, entry);
    if (r.is_unusual)
        return unusual;
    r.at += 4 + 2 * (size_t)r.address_bytes;
    uint64_t augmentation_bytes = r.has_augmentation ? take_unsigned(&r) : 0;
    r.at += augmentation_bytes;
    run_to(&r, address);

    return r.is_unusual ? unusual : rule_of(&r.now);
}
