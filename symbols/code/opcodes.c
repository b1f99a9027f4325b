#include "symbols/code/opcodes.h"

#include "base/wildcard.h"
#include <elf.h>
#include <string.h>

/* Whether the text's first word is among the space-separated ones; a last * stands for any end. */
static gboolean is_one_of(const char *text, const char *words)
{
    size_t length = strcspn(text, " @");
    for (const char *word = words; word; word = strchr(word, ' ')) {
        if (*word == ' ')
            word++;
        if (lp_wildcard_matches(word, text, length))
            return TRUE;
    }
    return FALSE;
}

static const char *without_prefixes(const char *text)
{
    while (is_one_of(text, "bnd notrack rep* lock data16 addr32 cs ds rex* {*") &&
           strchr(text, ' '))
        text = strchr(text, ' ') + 1;
    return text;
}

typedef struct {
    const char *calls, *jumps, *branches, *ends;
} flow_words;

static const flow_words x86 = {"call callq", "jmp jmpq", "j* loop*", "ret* ud2 hlt int3 (bad)"};
static const flow_words arm = {"bl blr*", "b br braa* brab*", "b.* bc.* cbz cbnz tbz tbnz",
                               "ret* brk udf hlt"};

/* The last operand, if it is a bare address. */
static uint64_t target_of(const char *text)
{
    const char *last = strrchr(text, ' ');
    return last && !strchr(text, '*') && g_str_has_prefix(last, " 0x")
               ? g_ascii_strtoull(last, NULL, 16)
               : 0;
}

void lp_opcode_read_flow(unsigned machine, lp_instruction *instruction)
{
    const flow_words *words = machine == EM_X86_64 ? &x86 : &arm;
    const char *text = without_prefixes(instruction->text);
    instruction->is_padding = is_one_of(text, "nop* int3") || g_str_equal(text, "xchg   %ax,%ax");
    instruction->is_call = is_one_of(text, words->calls);
    if (is_one_of(text, words->jumps))
        instruction->flow = target_of(text)          ? LP_FLOW_JUMP
                            : strstr(text, "(%rip)") ? LP_FLOW_END
                                                     : LP_FLOW_TABLE;
    else if (is_one_of(text, words->branches))
        instruction->flow = LP_FLOW_BRANCH;
    else if (is_one_of(text, words->ends))
        instruction->flow = LP_FLOW_END;
    if (instruction->is_call || instruction->flow != LP_FLOW_ON)
        instruction->target = target_of(text);
}

gboolean lp_opcode_leaves_frame(const char *text)
{
    return is_one_of(text, "pop popq leave*") || g_str_has_suffix(text, ",%rsp") ||
           strstr(text, "[sp], #") || g_str_has_prefix(text, "add sp,") ||
           g_str_has_prefix(text, "mov x16,");
}

gboolean lp_never_returns(const char *symbol)
{
    return is_one_of(symbol,
                     "abort exit _exit _Exit quick_exit pthread_exit err errx longjmp siglongjmp "
                     "__longjmp_chk __assert_fail __stack_chk_fail* __chk_fail __fortify_fail "
                     "__cxa_throw* __cxa_rethrow __cxa_bad_* _Unwind_Resume std::__throw_* "
                     "std::terminate* __clang_call_terminate _gfortran_runtime_error* "
                     "_gfortran_os_error* _gfortran_stop_* _gfortran_error_stop_*");
}

static lp_operation x86_operation(const char *text)
{
    if (is_one_of(text, "fadd* fsub* fmul* fdiv* fsqrt"))
        return (lp_operation){TRUE, 0};
    unsigned bits = strstr(text, "%zmm")   ? 512
                    : strstr(text, "%ymm") ? 256
                    : strstr(text, "%xmm") ? 128
                                           : 0;
    if (!bits)
        return (lp_operation){0};
    text += *text == 'v';
    gboolean is_packed = text[MAX(strcspn(text, " "), 2) - 2] == 'p';
    if (is_one_of(text, "add* sub* mul* div* sqrt* rsqrt* rcp* min* max* hadd* hsub* dp* fmadd* "
                        "fmsub* fnm*"))
        return (lp_operation){TRUE, is_packed ? bits : 0};
    gboolean moves_data = is_one_of(text, "movap* movup* movdq* movnt* lddqu maskmov* gather*") &&
                          strchr(text, '(') && !strstr(text, "(%rsp)") && !strstr(text, "(%rip)");
    gboolean computes = *text == 'p' && !is_one_of(text, "pxor* pinsr* pextr*");
    return (lp_operation){FALSE, moves_data || computes ? bits : 0};
}

static unsigned arm_bits(const char *text)
{
    static const struct {
        const char *mark;
        unsigned bits;
    } shapes[] = {{".2d", 128}, {".4s", 128}, {".8h", 128}, {".16b", 128}, {" q", 128},
                  {" z", 128},  {"{z", 128},  {".2s", 64},  {".4h", 64},   {".8b", 64}};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (strstr(text, shapes[i].mark))
            return shapes[i].bits;
    return 0;
}

static lp_operation arm_operation(const char *text)
{
    if (is_one_of(text, "fadd* fsub* fmul* fdiv* fsqrt fmla* fmls* fmad* fmsub fmsb fnm* fmax* "
                        "fmin* fabd fcmla fcadd frecp* frsqrt*"))
        return (lp_operation){TRUE, arm_bits(text)};
    gboolean is_chore = is_one_of(text, "mov movi fmov dc cnt addv uaddlv") || strstr(text, "[sp");
    return (lp_operation){FALSE, is_chore ? 0 : arm_bits(text)};
}

lp_operation lp_opcode_operation(unsigned machine, const char *text)
{
    return machine == EM_X86_64 ? x86_operation(without_prefixes(text)) : arm_operation(text);
}
