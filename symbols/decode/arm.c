#include "symbols/decode/arm.h"

#include "symbols/decode/arm_operands.h"
#include "symbols/decode/operands.h"
#include "symbols/decode/words.h"

/* Unless a row says otherwise, the first operand is written and the others are read. */
enum {
    NO_RESULT = 1 << 0,
    ACCUMULATES = 1 << 1, /* the result is also a source */
    SETS_FLAGS = 1 << 2,
    USES_FLAGS = 1 << 3,
    LOADS = 1 << 4, /* into all registers before the address */
    STORES = 1 << 5,
    SWAPS = 1 << 6, /* loads into the second operand, and stores */
};

typedef struct {
    lp_operation_kind kind;
    unsigned traits;
    const char *mnemonics;
} mnemonic_row;

/* The first row that matches counts. */
static const mnemonic_row mnemonics[] = {
    {LP_OP_MOVE, 0,
     "mov movi movz movn mvni movprfx fmov umov smov dup* fdup cpy fcpy sxt* uxt* "
     "ptrue pfalse cntb cnth cntw cntd rdvl"},
    {LP_OP_MOVE, LOADS, "ldr* ldp* ldur* ldn* ldtr* ldar* ldap* ldlar* ld1* ld2* ld3* ld4* ldff1*"},
    {LP_OP_MOVE, STORES | NO_RESULT,
     "str* stp stur* stn* sttr* stlr* stlur* stllr* st1* st2 st2b st2h st2w st2d st3* st4*"},
    {LP_OP_ADD, 0, "add addvl addpl fadd fadda saddl saddl2 uaddl uaddl2 saddw* uaddw*"},
    {LP_OP_ADD, SETS_FLAGS, "adds"},
    {LP_OP_ADD, ACCUMULATES, "incb inch incw incd"},
    {LP_OP_SUBTRACT, 0, "sub fsub ssubl* usubl* ssubw* usubw*"},
    {LP_OP_SUBTRACT, SETS_FLAGS, "subs"},
    {LP_OP_SUBTRACT, ACCUMULATES, "decb dech decw decd"},
    {LP_OP_COMPARE, NO_RESULT | SETS_FLAGS, "cmp cmn tst fcmp fcmpe ptest ctermeq ctermne"},
    {LP_OP_COMPARE, NO_RESULT | SETS_FLAGS | USES_FLAGS, "ccmp ccmn fccmp*"},
    {LP_OP_BRANCH, NO_RESULT | USES_FLAGS, "b.* bc.*"},
    {LP_OP_BRANCH, NO_RESULT, "cbz cbnz tbz tbnz"},
    {LP_OP_JUMP, NO_RESULT, "b br braa* brab*"},
    {LP_OP_CALL, NO_RESULT, "bl blr*"},
    {LP_OP_RETURN, NO_RESULT, "ret* eret*"},
    {LP_OP_ADDRESS, 0, "adrp adr"},
    {LP_OP_NOP, NO_RESULT,
     "nop bti hint csdb paciasp pacibsp autiasp autibsp paciaz autiaz xpaclri"},
    {LP_OP_SHIFT_LEFT, 0, "lsl shl"},
    {LP_OP_BITS, 0,
     "and orr orn eor eor3 eon bic nand nor not mvn lsr asr* lslr lsrr ror extr ubf* sbf* "
     "clz cls cnt rbit rev16 rev32 rev64 sshr ushr sshl* ushl* shll* shrn* fabs fneg bcax xar"},
    {LP_OP_BITS, SETS_FLAGS,
     "ands bics orrs orns eors nands nors nots movs ptrues brkas brkbs pfirst pnext"},
    {LP_OP_BITS, ACCUMULATES, "movk bfi bfxil bfm bfc sli sri"},
    {LP_OP_SELECT, USES_FLAGS, "csel cset* csinc csinv csneg cinc cinv cneg fcsel"},
    {LP_OP_SELECT, ACCUMULATES, "bsl bit bif"},
    {LP_OP_SELECT, 0, "sel"},
    {LP_OP_MULTIPLY, 0, "mul mneg smul* umul* smnegl umnegl sqdmul* sqrdmul* pmul* fmul* fnmul"},
    {LP_OP_MULTIPLY_ADD, 0, "madd msub smaddl umaddl smsubl umsubl fmadd fmsub fnmadd fnmsub"},
    {LP_OP_MULTIPLY_ADD, ACCUMULATES,
     "mla mls mad msb smlal* umlal* smlsl* umlsl* sqdml* sqrdml* fmla* fmls* "
     "fmad fmsb fnmla fnmls fnmad fnmsb fcmla sdot udot usdot sudot bfdot "
     "bfml* smmla ummla usmmla fmmla bfmmla"},
    {LP_OP_DIVIDE, 0, "sdiv* udiv* fdiv*"},
    {LP_OP_SQUARE_ROOT, 0, "fsqrt"},
    {LP_OP_MIN_MAX, 0, "smin* smax* umin* umax* fmin* fmax*"},
    {LP_OP_COMPARE, SETS_FLAGS, "cmp* while* match nmatch"},
    {LP_OP_COMPARE, 0, "cmeq cmge cmgt cmhi cmhs cmle cmlt cmtst fcm* facg* facl*"},
    {LP_OP_CONVERT, 0, "fcvt* bfcvt* fjcvtzs scvtf ucvtf frint* xtn* sqxt* uqxt* sunpk* uunpk*"},
    {LP_OP_SHUFFLE, 0, "zip* uzp* trn* ext tbl rev* splice compact last* clast* punpk*"},
    {LP_OP_SHUFFLE, ACCUMULATES, "ins insr tbx"},
    {LP_OP_ATOMIC, LOADS, "ldx* ldax*"},
    {LP_OP_ATOMIC, STORES, "stx* stlx*"},
    {LP_OP_ATOMIC, SWAPS, "swp* ldadd* ldclr* ldeor* ldset* ldsm* ldum*"},
    {LP_OP_ATOMIC, SWAPS | NO_RESULT, "stadd* stclr* steor* stset* stsm* stum*"},
    {LP_OP_ATOMIC, LOADS | STORES | ACCUMULATES, "cas*"},
    {LP_OP_FENCE, NO_RESULT, "dmb dsb isb sb ssbb pssbb"},
    {LP_OP_PREFETCH, NO_RESULT, "prf*"},
    {LP_OP_STRING, NO_RESULT, "cpy* setp* setm* sete*"},
    {LP_OP_PAUSE, NO_RESULT, "yield wfe* wfi*"},
    {LP_OP_TRAP, NO_RESULT, "brk udf hlt"},
    {LP_OP_SYSTEM, 0, "mrs rdffr irg gmi ldg"},
    {LP_OP_SYSTEM, NO_RESULT,
     "svc msr dc ic sys stg stzg st2g stz2g clrex sev* setffr wrffr smstart smstop"},
    {LP_OP_ARITHMETIC, USES_FLAGS, "adc sbc ngc"},
    {LP_OP_ARITHMETIC, USES_FLAGS | SETS_FLAGS, "adcs sbcs ngcs"},
    {LP_OP_ARITHMETIC, SETS_FLAGS, "negs"},
    {LP_OP_ARITHMETIC, ACCUMULATES,
     "incp decp sqinc* uqinc* sqdec* uqdec* ssra usra srsra ursra saba* uaba* "
     "sadalp uadalp aese aesd sha* pac* aut* xpac*"},
    {LP_OP_ARITHMETIC, 0,
     "neg abs subr fsubr add* subhn* fadd* fcadd sadd* uadd* sq* uq* sabd* uabd* fabd "
     "shadd uhadd srh* urh* srshr urshr rshrn* frecp* frsqrt* fscale fexpa ft* index "
     "cntp andv orv eorv brk* crc32* aes*"},
};

static const mnemonic_row *find_row(const char *mnemonic)
{
    size_t length = strlen(mnemonic);

    for (size_t i = 0; i < G_N_ELEMENTS(mnemonics); i++)
        if (lp_starts_with_one_of(mnemonic, length, mnemonics[i].mnemonics))
            return &mnemonics[i];
    return NULL;
}

/* The index of the address among the operands, and so the number of registers before it. */
static unsigned address_index(const lp_operation *operation)
{
    const lp_operand *memory = lp_operation_memory(operation);

    return memory ? memory - operation->operands : operation->operand_count;
}

static void set_result(lp_operand *operand, gboolean is_also_read)
{
    if (operand->kind != LP_OPERAND_REGISTER)
        return;
    operand->is_written = TRUE;
    operand->is_read = is_also_read;
}

/* The forms that fill only the upper half of a vector, or change it by a constant. */
static gboolean updates_vector(const lp_operation *operation, const char *mnemonic)
{
    if (lp_is_one_of(mnemonic, "orr bic"))
        return operation->operand_count == 2;
    return g_str_has_suffix(mnemonic, "n2") && !lp_is_one_of(mnemonic, "trn2");
}

static void set_accesses(lp_operation *operation, const char *mnemonic, unsigned traits,
                         const lp_arm_hints *hints)
{
    gboolean keeps = traits & ACCUMULATES || hints->is_lane || hints->is_merging ||
                     updates_vector(operation, mnemonic);
    unsigned first = 0, end = hints->first_count;

    if (traits & NO_RESULT) {
        end = 0;
    } else if (traits & SWAPS) {
        first = 1;
        end = address_index(operation);
    } else if (traits & LOADS && traits & STORES) { /* the second half holds the new value */
        end = address_index(operation) / 2;
    } else if (traits & LOADS) {
        end = address_index(operation);
    }
    for (unsigned i = first; i < end; i++)
        set_result(&operation->operands[i], keeps);

    if (traits & USES_FLAGS)
        operation->reads |= lp_register_bit(LP_FLAGS_REGISTER);
    if (traits & SETS_FLAGS)
        operation->writes |= lp_register_bit(LP_FLAGS_REGISTER);
}

/* In SVE the last letter is the size of an element in memory, which may be less than in the
 * register. ld1r loads one element, and ld1rq one quadword. */
static void size_sve_access(const lp_operation *operation, const char *mnemonic, lp_operand *memory)
{
    unsigned stored_bits = lp_arm_letter_bits(mnemonic[strlen(mnemonic) - 1]);
    gboolean is_gather = lp_is_vector_register(memory->reg) || lp_is_vector_register(memory->index);

    if (g_str_has_prefix(mnemonic, "ld1rq")) {
        memory->bits = 128;
    } else if (is_gather || g_str_has_prefix(mnemonic, "ld1r")) {
        memory->bits = stored_bits;
    } else {
        unsigned elements = operation->vector_bits / MAX(operation->element_bits, 1);
        memory->bits = address_index(operation) * elements * stored_bits;
        memory->is_scalable = TRUE;
    }
}

static void size_access(const lp_operation *operation, const char *mnemonic, lp_operand *memory)
{
    unsigned count = address_index(operation);
    if (!count)
        return;

    const lp_operand *data = &operation->operands[count - 1];
    char ending = mnemonic[strlen(mnemonic) - 1];
    gboolean is_pair = lp_is_one_of(mnemonic, "casp* ldxp ldaxp stxp stlxp");

    if (operation->is_masked) {
        size_sve_access(operation, mnemonic, memory);
    } else if (lp_is_one_of(mnemonic, "ld1r ld2r ld3r ld4r")) {
        memory->bits = count * operation->element_bits;
    } else {
        gboolean is_narrow = strchr("bhw", ending) && !lp_is_one_of(mnemonic, "ldrab");
        if (operation->kind == LP_OP_ATOMIC)
            count = is_pair ? 2 : 1;
        memory->bits = count * (is_narrow ? lp_arm_letter_bits(ending) : data->bits);
        memory->is_scalable = data->is_scalable;
    }
}

static int64_t times(int64_t value, unsigned factor)
{
    return (int64_t)((uint64_t)value * factor);
}

static void set_memory(lp_operation *operation, const char *mnemonic, unsigned traits,
                       const lp_arm_hints *hints)
{
    if (!operation->operand_count)
        return;

    /* objdump has worked out the address of a literal. */
    lp_operand *last = &operation->operands[operation->operand_count - 1];
    gboolean takes_address =
        traits & LOADS || operation->kind == LP_OP_ADDRESS || operation->kind == LP_OP_PREFETCH;
    if (takes_address && last->kind == LP_OPERAND_IMMEDIATE)
        *last = (lp_operand){.kind = LP_OPERAND_MEMORY, .value = last->value};

    unsigned count = address_index(operation);
    if (count == operation->operand_count)
        return;

    lp_operand *memory = &operation->operands[count];
    memory->is_read = (traits & (LOADS | SWAPS)) != 0;
    memory->is_written = (traits & (STORES | SWAPS)) != 0;
    if (memory->is_read || memory->is_written)
        size_access(operation, mnemonic, memory);
    if (hints->counts_vectors)
        memory->value = times(memory->value, count ? memory->bits / count / 8 : 16);
}

/* "cpyfp [x0]!, [x1]!, x2!" or "setp [x0]!, x1!, x2", in which the count runs down. */
static void set_string(lp_operation *operation)
{
    lp_operand *operands = operation->operands;
    gboolean copies = operands[1].kind == LP_OPERAND_MEMORY;

    operands[0].is_written = TRUE;
    operands[1].is_read = TRUE;
    operands[copies ? 2 : 1].is_written = TRUE;
}

/* Gives the instructions that count in vectors their count as an immediate. */
static void add_vector_count(lp_operation *operation, const char *mnemonic,
                             const lp_arm_hints *hints)
{
    if (!operation->operand_count)
        return;

    if (lp_is_one_of(mnemonic, "addvl addpl rdvl")) {
        lp_operand *count = &operation->operands[operation->operand_count - 1];
        count->value = times(count->value, g_str_equal(mnemonic, "addpl") ? 2 : 16);
        count->is_scalable = TRUE;
        return;
    }

    unsigned element_bits =
        lp_is_one_of(mnemonic, "inc* dec* cnt*") ? lp_arm_letter_bits(mnemonic[3]) : 0;
    if (element_bits && hints->has_pattern)
        operation->kind = LP_OP_ARITHMETIC;
    else if (element_bits)
        lp_operands_add(operation,
                        (lp_operand){.kind = LP_OPERAND_IMMEDIATE,
                                     .value = times(128 / element_bits, hints->multiplier),
                                     .is_read = TRUE,
                                     .is_scalable = TRUE});
}

static void set_control(lp_operation *operation, const char *mnemonic)
{
    const char *dot = strchr(mnemonic, '.');

    if (dot)
        operation->condition = lp_arm_condition(dot + 1);
    else if (g_str_has_prefix(mnemonic, "while"))
        operation->condition = lp_arm_condition(mnemonic + strlen("while"));
    else if (lp_is_one_of(mnemonic, "cbz cbnz"))
        operation->condition = mnemonic[2] == 'z' ? LP_IF_EQUAL : LP_IF_NOT_EQUAL;

    if (operation->kind == LP_OP_BRANCH && !operation->condition)
        operation->condition = LP_IF_OTHER;
    if (operation->kind == LP_OP_CALL)
        operation->writes |= lp_register_bit(LP_X30);
    if (operation->kind == LP_OP_RETURN && !operation->operand_count)
        operation->reads |= lp_register_bit(LP_X30);
}

lp_operation lp_arm_operation(const char *text)
{
    size_t length = strcspn(text, " ");
    g_autofree char *mnemonic = g_strndup(text, length);
    const mnemonic_row *row = find_row(mnemonic);
    if (!row)
        return (lp_operation){.kind = LP_OP_UNKNOWN};

    lp_operation operation = {.kind = row->kind};
    lp_arm_hints hints = lp_arm_parse_operands(&operation, text + length);
    operation.is_float = lp_is_one_of(mnemonic, "f* bfcvt* bfdot bfml* bfmmla scvtf ucvtf");
    operation.negates =
        lp_is_one_of(mnemonic, "neg negs cmn mneg msub smsubl umsubl smnegl umnegl");
    operation.tests_bits = lp_is_one_of(mnemonic, "tst ccmp ccmn");
    if (operation.kind == LP_OP_MULTIPLY_ADD &&
        lp_is_one_of(mnemonic,
                     "mad* msb msub smad* umad* smsub* umsub* fmad* fmsub fmsb fnmad* fnms*"))
        operation.addend = MAX(operation.operand_count, 1) - 1;

    set_memory(&operation, mnemonic, row->traits, &hints);
    set_accesses(&operation, mnemonic, row->traits, &hints);
    set_control(&operation, mnemonic);
    add_vector_count(&operation, mnemonic, &hints);
    if (operation.kind == LP_OP_STRING)
        set_string(&operation);

    lp_operands_sum_up(&operation);
    return operation;
}

lp_outline lp_arm_outline(const char *text)
{
    size_t length = strcspn(text, " ");

    if (!lp_starts_with_one_of(text, length, "b* cb* tb* ret* eret* udf hlt"))
        return (lp_outline){.is_padding = g_str_equal(text, "nop")};

    lp_operation operation = lp_arm_operation(text);
    return lp_outline_of(&operation);
}
