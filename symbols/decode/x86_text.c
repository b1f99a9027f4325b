#include "symbols/decode/x86_text.h"

#include "symbols/decode/operands.h"
#include "symbols/decode/words.h"
#include "symbols/decode/x86.h"

/* The registers that no operand names. */
static const struct {
    const char *mnemonics, *reads, *writes;
} unnamed_registers[] = {
    {"call ret", "rsp", "rsp"},
    {"leave", "rsp", "rsp rbp"},
    {"cdqe cwde cbw", "rax", "rax"},
    {"cqo cdq cwd", "rax", "rdx"},
    {"mulx", "rdx", ""},
    {"cmpxchg", "rax", "rax"},
    {"cmpxchg8b cmpxchg16b", "rax rbx rcx rdx", "rax rdx"},
    {"jrcxz jecxz", "rcx", ""},
    {"loop*", "rcx", "rcx"},
    {"xbegin", "rax", "rax"},
    {"pcmpistri vpcmpistri", "", "rcx"},
    {"pcmpestri vpcmpestri", "rax rdx", "rcx"},
    {"pcmpistrm vpcmpistrm", "", "xmm0"},
    {"pcmpestrm vpcmpestrm", "rax rdx", "xmm0"},
    {"syscall", "", "rcx r11"},
    {"cpuid", "rax rcx", "rax rbx rcx rdx"},
    {"rdtsc", "", "rax rdx"},
    {"rdtscp", "", "rax rcx rdx"},
    {"xgetbv rdpmc rdpkru", "rcx", "rax rdx"},
};

/* Comparisons whose only result is the flags. The others fill a vector or a mask. */
static const char flag_comparisons[] =
    "cmp test bt kortest* ktest* comis* ucomis* vcomis* vucomis* "
    "ptest vptest vtestp* pcmpistr* pcmpestr* vpcmpistr* "
    "vpcmpestr* fcomi* fucomi*";

/* Before AVX the result is also a source, except in moves, conversions and these. */
static const char overwriting[] =
    "lea set* pshufd pshuflw pshufhw pextr* extractps pmovmskb movmsk* movshdup movsldup sqrtp* "
    "rcpps rsqrtps pabs* phminposuw aesimc aeskeygenassist lzcnt tzcnt popcnt bls* andn bzhi bextr "
    "bsf bsr pdep pext shlx shrx sarx rorx mulx k* rd* stmxcsr";

/* With AVX it is no source, except in these. */
static const char accumulating[] =
    "vpternlog* vpermt2* vpermi2* vpdp* vdpbf16ps vpmadd52* vpshldv* "
    "vpshrdv* vfixupimm* vgather* vpgather*";

static const char *skip_prefixes(const char *text, lp_x86_form *form)
{
    for (;;) {
        size_t length = strcspn(text, " ");
        gboolean is_prefix = lp_starts_with_one_of(
            text, length,
            "lock rep* bnd notrack data16 addr32 cs ds es fs gs ss rex* xacquire xrelease {*");
        if (!is_prefix || !text[length])
            return text;

        form->is_locked |= g_str_has_prefix(text, "lock");
        form->is_repeated |= g_str_has_prefix(text, "rep");
        text += length + strspn(text + length, " ");
    }
}

static unsigned access_bits(const char *text)
{
    static const struct {
        const char *word;
        unsigned bits;
    } sizes[] = {
        {"QWORD", 64},    {"DWORD", 32},  {"BYTE", 8},      {"WORD", 16},  {"XMMWORD", 128},
        {"YMMWORD", 256}, {"OWORD", 128}, {"ZMMWORD", 512}, {"TBYTE", 80}, {"FWORD", 48},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (g_str_has_prefix(text, sizes[i].word))
            return sizes[i].bits;
    return 0;
}

/* "QWORD PTR fs:[rax+rbx*8-0x10]" or "ds:0x10". objdump's comment says where rip+OFFSET is. */
static lp_operand parse_memory(const char *text, const char *comment)
{
    const char *colon = strchr(text, ':'), *bracket = strchr(text, '[');
    lp_operand memory = {.kind = LP_OPERAND_MEMORY, .bits = access_bits(text)};

    memory.is_thread_local = colon && colon - text >= 2 && (colon[-2] == 'f' || colon[-2] == 'g');

    const char *term = bracket ? bracket : strchrnul(text, ':');
    if (g_str_has_prefix(term, "[rip")) {
        memory.value = (int64_t)g_ascii_strtoull(comment, NULL, 16);
        return memory;
    }

    /* Each term begins at the sign or bracket before it. */
    for (; *term && *term != ']'; term += 1 + strcspn(term + 1, "+-]")) {
        size_t length = strcspn(term + 1, "*+-]");
        lp_register reg = lp_x86_register(term + 1, length).reg;

        if (g_ascii_isdigit(term[1])) {
            uint64_t offset = g_ascii_strtoull(term + 1, NULL, 16);
            memory.value = (int64_t)(*term == '-' ? -offset : offset);
        } else if (term[1 + length] != '*') {
            memory.reg = reg;
        } else if (reg) {
            memory.index = reg;
            memory.scale = g_ascii_strtoull(term + 2 + length, NULL, 10);
        }
    }
    return memory;
}

static void parse_operand(lp_operation *operation, const char *text, const char *comment)
{
    lp_operand operand = {.kind = LP_OPERAND_IMMEDIATE};
    const char *braces = text + strcspn(text, "{");

    if (braces == text)
        return; /* the rounding mode */
    if (strpbrk(text, "[:"))
        operand = parse_memory(text, comment);
    else if (g_ascii_isdigit(*text))
        operand.value = (int64_t)g_ascii_strtoull(text, NULL, 16);
    else
        operand = lp_x86_register(text, braces - text);

    if (g_str_has_prefix(braces, "{k")) {
        operation->is_masked = TRUE;
        operation->reads |=
            lp_register_bit(lp_x86_register(braces + 1, strcspn(braces + 1, "}")).reg);
    }

    operand.is_read = TRUE;
    lp_operands_add(operation, operand);
}

static gboolean is_wide_product_or_quotient(const lp_operation *operation, const char *mnemonic)
{
    return operation->operand_count == 1 && lp_is_one_of(mnemonic, "mul imul div idiv");
}

static gboolean writes_first(const lp_operation *operation, const char *mnemonic)
{
    if (operation->operands[0].kind == LP_OPERAND_IMMEDIATE)
        return FALSE;
    if (*mnemonic == 'f')
        return lp_is_one_of(mnemonic, "fst* fist* fnst* fxsave*");

    return !lp_is_one_of(mnemonic, flag_comparisons) &&
           !lp_is_one_of(mnemonic, "push call jmp ldmxcsr vldmxcsr xrstor* clflush* clwb wr*") &&
           !is_wide_product_or_quotient(operation, mnemonic);
}

/* Of one that writes it. */
static gboolean reads_first(const lp_operation *operation, const char *mnemonic, const char *text)
{
    gboolean is_merged = operation->is_masked && !strstr(text, "{z}") &&
                         operation->operands[0].kind == LP_OPERAND_REGISTER &&
                         lp_is_vector_register(operation->operands[0].reg) &&
                         operation->kind != LP_OP_SELECT;
    gboolean is_fused = lp_is_one_of(mnemonic, "vfm* vfnm*") && operation->operand_count == 3;

    if (*mnemonic == 'v')
        return is_merged || is_fused || lp_is_one_of(mnemonic, accumulating);
    if (g_str_equal(mnemonic, "imul"))
        return operation->operand_count == 2;
    if (operation->kind == LP_OP_CONVERT)
        return g_str_has_prefix(mnemonic, "pack");
    return *mnemonic != 'f' && operation->kind != LP_OP_MOVE &&
           !lp_is_one_of(mnemonic, overwriting);
}

static void set_accesses(lp_operation *operation, const char *mnemonic, const char *text)
{
    lp_operand *operands = operation->operands;

    if (operation->operand_count && writes_first(operation, mnemonic)) {
        operands[0].is_written = TRUE;
        operands[0].is_read = reads_first(operation, mnemonic, text);
    }

    if (lp_is_one_of(mnemonic, "xchg xadd mulx")) {
        operands[1].is_written = TRUE;
        operands[1].is_read = *mnemonic == 'x';
    }

    /* These clear their mask as they go. With AVX2 it is the third operand. */
    if (lp_is_one_of(mnemonic, "vgather* vpgather* vscatter* vpscatter*")) {
        operands[2].is_written = TRUE;
        operation->writes |= operation->reads;
    }
}

static lp_register_set set_of(const char *names)
{
    lp_register_set set = 0;

    while (*names) {
        size_t length = strcspn(names, " ");
        set |= lp_register_bit(lp_x86_register(names, length).reg);
        names += length + (names[length] == ' ');
    }
    return set;
}

static gboolean writes_flags(const lp_operation *operation, const char *mnemonic)
{
    if (lp_is_one_of(mnemonic, flag_comparisons))
        return TRUE;

    gboolean computes = operation->kind >= LP_OP_ADD && operation->kind <= LP_OP_ARITHMETIC;
    return computes && !lp_x86_has_vector(operation) &&
           !lp_is_one_of(mnemonic, "not bswap shlx shrx sarx rorx mulx crc32 cqo cdq cwd p* k* f*");
}

static void add_unnamed_registers(lp_operation *operation, const char *mnemonic)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unnamed_registers); i++) {
        if (lp_is_one_of(mnemonic, unnamed_registers[i].mnemonics)) {
            operation->reads |= set_of(unnamed_registers[i].reads);
            operation->writes |= set_of(unnamed_registers[i].writes);
        }
    }

    if (is_wide_product_or_quotient(operation, mnemonic)) {
        lp_register_set wide = set_of(operation->operands[0].bits == 8 ? "rax" : "rax rdx");
        operation->reads |= operation->kind == LP_OP_DIVIDE ? wide : set_of("rax");
        operation->writes |= wide;
    }

    gboolean is_conditional =
        operation->kind == LP_OP_BRANCH && !lp_is_one_of(mnemonic, "jrcxz jecxz loop xbegin");
    if (is_conditional || lp_is_one_of(mnemonic, "cmov* set* fcmov* adc* adox sbb rcl rcr"))
        operation->reads |= lp_register_bit(LP_FLAGS_REGISTER);
    if (writes_flags(operation, mnemonic) || lp_is_one_of(mnemonic, "popcnt"))
        operation->writes |= lp_register_bit(LP_FLAGS_REGISTER);
}

lp_operation lp_x86_text_operation(const char *text)
{
    lp_x86_form form = {0};
    g_autofree char *mnemonic = g_strdup(skip_prefixes(text, &form));
    char *rest = mnemonic;
    strsep(&rest, " ");

    char *comment = rest;
    strsep(&comment, "#");
    g_auto(GStrv) operands = lp_operands_split(rest ? rest : "");

    lp_operation operation = {.kind = LP_OP_UNKNOWN};
    for (char **operand = operands; *operand; operand++)
        parse_operand(&operation, *operand, comment ? comment : "");

    operation.kind = lp_x86_kind(mnemonic, &operation);
    set_accesses(&operation, mnemonic, text);
    add_unnamed_registers(&operation, mnemonic);

    form.mnemonic = mnemonic;
    if (lp_is_one_of(mnemonic, "movs cmps stos lods scas"))
        form.string_bits = operation.operands[0].bits;
    lp_x86_complete(&operation, &form);
    return operation;
}

lp_outline lp_x86_text_outline(const char *text)
{
    lp_outline outline = {.flow = LP_FLOW_ON};
    const char *mnemonic = skip_prefixes(text, &(lp_x86_form){0});
    size_t length = strcspn(mnemonic, " ");

    if (lp_starts_with_one_of(mnemonic, length,
                              "j* call ret* iret* loop* xbegin ud* hlt int3 (bad)")) {
        lp_operation operation = lp_x86_text_operation(text);
        outline = lp_outline_of(&operation);
    }

    outline.is_padding =
        lp_starts_with_one_of(mnemonic, length, "nop int3") || g_str_equal(text, "xchg   ax,ax");
    return outline;
}
