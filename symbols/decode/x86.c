#include "symbols/decode/x86.h"

#include "symbols/decode/operands.h"
#include "symbols/decode/words.h"

typedef struct {
    lp_operation_kind kind;
    const char *mnemonics;
} kind_row;

/* In each table the first row that matches counts. Zydis and objdump spell some differently. */
static const kind_row general_kinds[] = {
    {LP_OP_MOVE, "mov* push pop pushw popw leave cdqe cwde cbw kmov* fld fst fstp fldz fld1 fldl* "
                 "fldpi fxch"},
    {LP_OP_ADDRESS, "lea"},
    {LP_OP_ADD, "add inc fadd* fiadd"},
    {LP_OP_SUBTRACT, "sub dec fsub* fisub*"},
    {LP_OP_COMPARE, "cmp test bt kortest* ktest* fcom* fucom* ficom* ftst fxam"},
    {LP_OP_JUMP, "jmp"},
    {LP_OP_BRANCH, "j* loop* xbegin"},
    {LP_OP_CALL, "call"},
    {LP_OP_RETURN, "ret retf* iret*"},
    {LP_OP_NOP, "nop endbr* fnop fwait vzeroupper"},
    {LP_OP_SHIFT_LEFT, "shl sal shlx"},
    {LP_OP_BITS, "and andn or xor not sh* sar* rol ror* rcl rcr bt* bs* bls* bzhi bextr lzcnt "
                 "tzcnt popcnt pdep pext cqo cdq cwd k* fabs fchs"},
    {LP_OP_SELECT, "cmov* set* fcmov*"},
    {LP_OP_MULTIPLY, "imul mul mulx fmul* fimul"},
    {LP_OP_DIVIDE, "div idiv fdiv* fidiv* fprem*"},
    {LP_OP_SQUARE_ROOT, "fsqrt"},
    {LP_OP_ARITHMETIC, "neg adc* adox sbb crc32 xadd cmpxchg* fsin* fcos fptan fpatan f2xm1 fyl2x* "
                       "fscale fxtract"},
    {LP_OP_SHUFFLE, "xchg"},
    {LP_OP_CONVERT, "fild fist* frndint"},
    {LP_OP_FENCE, "mfence lfence sfence serialize"},
    {LP_OP_PREFETCH, "prefetch*"},
    {LP_OP_PAUSE, "pause tpause umwait mwait*"},
    {LP_OP_TRAP, "ud0 ud1 ud2 hlt int3 (bad)"},
    {LP_OP_SYSTEM,
     "sys* int cpuid rd* wr* xgetbv xsave* xrstor* fxsave* fxrstor* xend xabort xtest "
     "ldmxcsr stmxcsr vldmxcsr vstmxcsr vzeroall fnst* fst* fld* fnclex fninit ffree* "
     "emms cl* stc std cmc lahf sahf pushf* popf* incssp* monitor* umonitor"},
};

/* Of those with a vector register, without the v of AVX. The rest are other arithmetic. */
static const kind_row vector_kinds[] = {
    {LP_OP_SHUFFLE, "movhlps movlhps movmsk* pmovmskb movshdup movsldup"},
    {LP_OP_PREFETCH, "gatherpf* scatterpf*"},
    {LP_OP_MOVE, "mov* lddqu broadcast* pbroadcast* gather* pgather* scatter* pscatter* maskmov* "
                 "pmaskmov* pmovzx* pmovsx*"},
    {LP_OP_ADD, "add* padd*"},
    {LP_OP_SUBTRACT, "sub* psub*"},
    {LP_OP_MULTIPLY, "mul* pmul*"},
    {LP_OP_MULTIPLY_ADD, "fmadd* fmsub* fnm* pmadd* pdp*"},
    {LP_OP_DIVIDE, "div*"},
    {LP_OP_SQUARE_ROOT, "sqrt*"},
    {LP_OP_MIN_MAX, "min* max* pmin* pmax*"},
    {LP_OP_COMPARE, "cmp* pcmp* comis* ucomis* ptest* test* fpclass*"},
    {LP_OP_CONVERT, "cvt* round* rndscale* pmov* pack*"},
    {LP_OP_SELECT, "blend* pblend*"},
    {LP_OP_SHUFFLE,
     "shuf* pshuf* unpck* punpck* perm* insert* extract* pinsr* pextr* palignr align* "
     "pslldq psrldq compress* pcompress* expand* pexpand*"},
    {LP_OP_SHIFT_LEFT, "psll*"},
    {LP_OP_BITS, "and* or* xor* pand* por* pxor* psr* pro* pshl* pshr* pternlog* popcnt* plzcnt*"},
};

static const struct {
    lp_relation condition;
    const char *endings;
} conditions[] = {
    {LP_IF_EQUAL, "e z"},     {LP_IF_NOT_EQUAL, "ne nz"},
    {LP_IF_LESS, "l"},        {LP_IF_LESS_OR_EQUAL, "le"},
    {LP_IF_GREATER, "g nle"}, {LP_IF_GREATER_OR_EQUAL, "ge nl"},
    {LP_IF_BELOW, "b"},       {LP_IF_BELOW_OR_EQUAL, "be"},
    {LP_IF_ABOVE, "a nbe"},   {LP_IF_ABOVE_OR_EQUAL, "ae nb"},
    {LP_IF_NEGATIVE, "s"},    {LP_IF_NOT_NEGATIVE, "ns"},
};

static lp_operand register_operand(unsigned reg, unsigned bits)
{
    return (lp_operand){.kind = LP_OPERAND_REGISTER, .reg = reg, .scale = 1, .bits = bits};
}

/* One whose name has a number, such as r10d or ymm3. */
static lp_operand numbered_register(const char *name, size_t letters, size_t length)
{
    static const struct {
        const char *prefix;
        unsigned first, count, bits;
    } files[] = {
        {"r", LP_GENERAL_REGISTER, 32, 64},   {"xmm", LP_VECTOR_REGISTER, 32, 128},
        {"ymm", LP_VECTOR_REGISTER, 32, 256}, {"zmm", LP_VECTOR_REGISTER, 32, 512},
        {"k", LP_MASK_REGISTER, 8, 64},
    };
    uint64_t number = g_ascii_strtoull(name + letters, NULL, 10);

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!lp_wildcard_matches(files[i].prefix, name, letters) || number >= files[i].count)
            continue;

        unsigned bits = files[i].bits;
        if (name[length - 1] == 'd')
            bits = 32;
        else if (name[length - 1] == 'w')
            bits = 16;
        else if (name[length - 1] == 'b')
            bits = 8;
        return register_operand(files[i].first + number, bits);
    }

    if (lp_starts_with_one_of(name, letters, "st st( mm"))
        return register_operand(LP_X87_REGISTER, 64);
    if (lp_starts_with_one_of(name, letters, "cr dr tmm bnd"))
        return register_operand(LP_OTHER_REGISTER, 0);
    return register_operand(LP_NO_REGISTER, 0);
}

lp_operand lp_x86_register(const char *name, size_t length)
{
    static const char *const first_eight[][4] = {
        {"rax", "eax", "ax", "al ah"}, {"rcx", "ecx", "cx", "cl ch"}, {"rdx", "edx", "dx", "dl dh"},
        {"rbx", "ebx", "bx", "bl bh"}, {"rsp", "esp", "sp", "spl"},   {"rbp", "ebp", "bp", "bpl"},
        {"rsi", "esi", "si", "sil"},   {"rdi", "edi", "di", "dil"},
    };

    size_t letters = strcspn(name, "0123456789");
    if (letters < length)
        return numbered_register(name, letters, length);

    for (unsigned size = 0; size < 4; size++)
        for (unsigned i = 0; i < G_N_ELEMENTS(first_eight); i++)
            if (lp_starts_with_one_of(name, length, first_eight[i][size]))
                return register_operand(LP_GENERAL_REGISTER + i, 64 >> size);

    if (lp_starts_with_one_of(name, length, "st"))
        return register_operand(LP_X87_REGISTER, 64);
    if (lp_starts_with_one_of(name, length, "cs ds es fs gs ss"))
        return register_operand(LP_OTHER_REGISTER, 16);
    return register_operand(LP_NO_REGISTER, 0);
}

static unsigned widest_vector(const lp_operation *operation)
{
    unsigned bits = 0;

    for (unsigned i = 0; i < operation->operand_count; i++)
        if (lp_is_vector_register(operation->operands[i].reg))
            bits = MAX(bits, operation->operands[i].bits);
    return bits;
}

gboolean lp_x86_has_vector(const lp_operation *operation)
{
    return widest_vector(operation) > 0;
}

static const char *without_v(const char *mnemonic)
{
    return mnemonic + (*mnemonic == 'v');
}

static lp_operation_kind find_kind(const kind_row *rows, size_t count, const char *mnemonic)
{
    size_t length = strlen(mnemonic);

    for (size_t i = 0; i < count; i++)
        if (lp_starts_with_one_of(mnemonic, length, rows[i].mnemonics))
            return rows[i].kind;
    return LP_OP_UNKNOWN;
}

lp_operation_kind lp_x86_kind(const char *mnemonic, const lp_operation *operation)
{
    lp_operation_kind kind = LP_OP_UNKNOWN;
    gboolean has_vector = lp_x86_has_vector(operation);

    if (!has_vector)
        kind = find_kind(general_kinds, G_N_ELEMENTS(general_kinds), mnemonic);

    /* MMX has no vector register, and nor has a test of memory that sets a mask. */
    if (!kind && (has_vector || *mnemonic == 'p' || *mnemonic == 'v'))
        kind = find_kind(vector_kinds, G_N_ELEMENTS(vector_kinds), without_v(mnemonic));
    if (!kind && has_vector)
        kind = LP_OP_ARITHMETIC;
    return kind;
}

static lp_relation condition_of(const char *mnemonic)
{
    static const char *const stems[] = {"j", "cmov", "set"};

    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        if (!g_str_has_prefix(mnemonic, stems[i]))
            continue;
        for (size_t j = 0; j < G_N_ELEMENTS(conditions); j++)
            if (lp_is_one_of(mnemonic + strlen(stems[i]), conditions[j].endings))
                return conditions[j].condition;
    }
    return LP_IF_OTHER;
}

/* The width of the floats that an ending such as "pd" or "ss" names, or 0. */
static unsigned float_bits(const char *ending)
{
    if (ending[0] != 'p' && ending[0] != 's')
        return 0;
    if (ending[1] == 'd')
        return 64;
    if (ending[1] == 's')
        return 32;
    return ending[1] == 'h' ? 16 : 0;
}

static unsigned integer_bits(const char *name)
{
    static const struct {
        const char *ending;
        unsigned bits;
    } endings[] = {
        {"u8", 8}, {"u16", 16}, {"32", 32}, {"64", 64}, {"b", 8}, {"w", 16}, {"d", 32}, {"q", 64},
    };

    if (lp_is_one_of(name, "pand por pslldq psrldq movntdq"))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i].ending))
            return endings[i].bits;
    return 0;
}

/* cvtFROM2TO. Its element is the float; between two floats, the result. */
static void set_conversion_shape(lp_operation *operation, const char *two)
{
    const char *side = float_bits(two + 1) ? two + 1 : two - 2;

    operation->is_float = TRUE;
    operation->element_bits = float_bits(side);
    if (*side == 's')
        operation->vector_bits = 0;
}

static void set_vector_shape(lp_operation *operation, const char *name)
{
    operation->vector_bits = widest_vector(operation);

    const char *two = strchr(name, '2');
    if (g_str_has_prefix(name, "cvt") && two) {
        set_conversion_shape(operation, two);
        return;
    }

    /* The "sd" of pminsd stands for signed doublewords. */
    const char *ending = name + MAX(strlen(name), 2) - 2;
    gboolean is_integer = *name == 'p' && !g_str_has_prefix(name, "perm");
    operation->is_float = !is_integer && float_bits(ending);
    operation->element_bits = operation->is_float ? float_bits(ending) : integer_bits(name);

    gboolean is_scalar_float =
        operation->is_float && *ending == 's' && !g_str_has_prefix(name, "broadcast");
    if (is_scalar_float || lp_is_one_of(name, "movd movq movw"))
        operation->vector_bits = 0;
}

/* Zydis and objdump differ in which registers of the stack they show, so none is. */
static void set_x87_shape(lp_operation *operation)
{
    const lp_operand *memory = lp_operation_memory(operation);

    if (memory)
        operation->operands[0] = *memory;
    operation->operand_count = memory ? 1 : 0;

    operation->reads |= lp_register_bit(LP_X87_REGISTER);
    operation->writes |= lp_register_bit(LP_X87_REGISTER);
    operation->is_float = TRUE;
    operation->element_bits = 80;
}

static void set_general_shape(lp_operation *operation)
{
    if (!operation->operand_count || operation->kind == LP_OP_PREFETCH)
        return;
    operation->element_bits = operation->operands[0].bits;

    /* The 0xffffffff of a 32-bit operation is -1. */
    lp_operand *last = &operation->operands[operation->operand_count - 1];
    unsigned bits = operation->element_bits;
    if (last->kind == LP_OPERAND_IMMEDIATE && bits > 0 && bits < 64)
        last->value = (int64_t)((uint64_t)last->value << (64 - bits)) >> (64 - bits);
}

static void make_string(lp_operation *operation, const lp_x86_form *form)
{
    const char *mnemonic = form->mnemonic;
    lp_operand at_rdi = {.kind = LP_OPERAND_MEMORY, .reg = LP_RDI, .bits = form->string_bits};
    lp_operand at_rsi = at_rdi;
    lp_operand rax = register_operand(LP_RAX, form->string_bits);

    at_rdi.advance = at_rsi.advance = form->string_bits / 8;
    at_rdi.is_written = lp_is_one_of(mnemonic, "movs* stos*");
    at_rdi.is_read = !at_rdi.is_written;
    at_rsi.reg = LP_RSI;
    at_rsi.is_read = TRUE;
    rax.is_written = lp_is_one_of(mnemonic, "lods*");
    rax.is_read = !rax.is_written;

    *operation = (lp_operation){.kind = LP_OP_STRING};
    lp_operands_add(operation, rax.is_written ? rax : at_rdi);
    lp_operands_add(operation, lp_is_one_of(mnemonic, "stos* scas*") ? rax : at_rsi);

    if (form->is_repeated)
        operation->reads = operation->writes = lp_register_bit(LP_RCX);
    if (lp_is_one_of(mnemonic, "cmps* scas*"))
        operation->writes |= lp_register_bit(LP_FLAGS_REGISTER);
}

static void add_stack_operand(lp_operation *operation, const char *mnemonic)
{
    lp_operand top = {.kind = LP_OPERAND_MEMORY, .reg = LP_RSP, .bits = 64};

    if (*mnemonic == 'l') { /* leave */
        top.reg = LP_RBP;
        top.is_read = TRUE;
    } else if (g_str_has_prefix(mnemonic, "pop")) {
        top.advance = 8;
        top.is_read = TRUE;
    } else {
        top.value = top.advance = -8;
        top.is_written = TRUE;
    }
    lp_operands_add(operation, top);

    if (top.is_written) {
        operation->operands[1] = operation->operands[0];
        operation->operands[0] = top;
    }
}

static gboolean has_same_sources(const lp_operation *operation)
{
    if (operation->operand_count < 2)
        return FALSE;

    const lp_operand *last = &operation->operands[operation->operand_count - 1];
    return last[0].kind == LP_OPERAND_REGISTER && last[-1].kind == LP_OPERAND_REGISTER &&
           last[0].reg == last[-1].reg && last[0].bits == last[-1].bits;
}

/* `xor r, r` waits for no earlier value. */
static gboolean is_zeroing(const lp_operation *operation, const char *mnemonic)
{
    return has_same_sources(operation) && operation->operands[0].bits >= 32 &&
           !operation->is_masked && lp_is_one_of(without_v(mnemonic), "xor* pxor* sub");
}

/* Writing a part of a register keeps the rest, and so depends on it. */
static gboolean keeps_part_of_result(const lp_operation *operation, const char *mnemonic)
{
    const lp_operand *result = &operation->operands[0];

    if (result->kind != LP_OPERAND_REGISTER || !result->is_written)
        return FALSE;
    if (lp_is_general_register(result->reg))
        return result->bits < 32;
    if (!lp_is_vector_register(result->reg) || *mnemonic == 'v')
        return FALSE;
    if (lp_is_one_of(mnemonic, "movss movsd"))
        return !lp_operation_memory(operation);
    return (operation->is_float && !operation->vector_bits) ||
           lp_is_one_of(mnemonic, "movlp* movhp* movhlps movlhps pinsr* insertps");
}

/* Where the operands that the assembler shows are not the ones that count. */
static void rewrite_idioms(lp_operation *operation, const lp_x86_form *form)
{
    const char *mnemonic = form->mnemonic;

    if (form->string_bits) {
        make_string(operation, form);
    } else if (lp_is_one_of(mnemonic, "push pop leave")) {
        add_stack_operand(operation, mnemonic);
    } else if (lp_is_one_of(mnemonic, "inc dec")) {
        lp_operands_add_immediate(operation, 1);
    } else if (is_zeroing(operation, mnemonic)) {
        operation->kind = LP_OP_MOVE;
        operation->operands[0].is_read = FALSE;
        operation->operand_count = 1;
        lp_operands_add_immediate(operation, 0);
    }
}

static void drop_accesses(lp_operation *operation)
{
    for (unsigned i = 0; i < operation->operand_count; i++) {
        lp_operand *operand = &operation->operands[i];

        if (operand->kind == LP_OPERAND_MEMORY) {
            operand->is_read = operand->is_written = FALSE;
            operand->bits = 0;
        }
    }
}

void lp_x86_complete(lp_operation *operation, const lp_x86_form *form)
{
    const char *mnemonic = form->mnemonic;
    gboolean is_exchange = g_str_equal(mnemonic, "xchg");
    gboolean is_two_byte_nop =
        is_exchange && has_same_sources(operation) && operation->operands[0].bits == 16;

    if (operation->kind == LP_OP_NOP || is_two_byte_nop) {
        *operation = (lp_operation){.kind = LP_OP_NOP};
        return;
    }

    rewrite_idioms(operation, form);
    if (lp_x86_has_vector(operation))
        set_vector_shape(operation, without_v(mnemonic));
    else if (*mnemonic == 'f')
        set_x87_shape(operation);
    else
        set_general_shape(operation);

    if (form->is_locked || (is_exchange && lp_operation_memory(operation)))
        operation->kind = LP_OP_ATOMIC;
    if (operation->kind == LP_OP_ADDRESS || operation->kind == LP_OP_PREFETCH)
        drop_accesses(operation);
    if (operation->kind == LP_OP_BRANCH || lp_is_one_of(mnemonic, "cmov* set*"))
        operation->condition = condition_of(mnemonic);
    if (keeps_part_of_result(operation, mnemonic))
        operation->operands[0].is_read = TRUE;
    operation->negates = g_str_equal(mnemonic, "neg");
    operation->tests_bits = lp_is_one_of(mnemonic, "test bt");
    if (strstr(mnemonic, "132"))
        operation->addend = 1;
    else if (strstr(mnemonic, "213"))
        operation->addend = 2;

    lp_operands_sum_up(operation);
}
