#include "symbols/decode/arm_operands.h"

#include "symbols/decode/operands.h"
#include "symbols/decode/words.h"

enum { LEAST_SVE_BITS = 128 };

typedef struct {
    lp_operand operand;
    unsigned element_bits, vector_bits;
    gboolean is_lane;
} shaped_register;

lp_relation lp_arm_condition(const char *name)
{
    static const struct {
        lp_relation condition;
        const char *names;
    } conditions[] = {
        {LP_IF_EQUAL, "eq"},          {LP_IF_NOT_EQUAL, "ne"},
        {LP_IF_LESS, "lt"},           {LP_IF_LESS_OR_EQUAL, "le"},
        {LP_IF_GREATER, "gt"},        {LP_IF_GREATER_OR_EQUAL, "ge"},
        {LP_IF_BELOW, "cc lo"},       {LP_IF_BELOW_OR_EQUAL, "ls"},
        {LP_IF_ABOVE, "hi"},          {LP_IF_ABOVE_OR_EQUAL, "cs hs"},
        {LP_IF_NEGATIVE, "mi"},       {LP_IF_NOT_NEGATIVE, "pl"},
        {LP_IF_OTHER, "vs vc al nv"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (lp_is_one_of(name, conditions[i].names))
            return conditions[i].condition;
    return LP_NO_CONDITION;
}

unsigned lp_arm_letter_bits(char letter)
{
    switch (letter) {
    case 'b':
        return 8;
    case 'h':
        return 16;
    case 's':
    case 'w':
        return 32;
    case 'd':
        return 64;
    case 'q':
        return 128;
    default:
        return 0;
    }
}

/* ".2d", ".d" or ".d[1]" after the number of a v, z or p register. */
static void parse_arrangement(shaped_register *found, char file, const char *text)
{
    char *letter = (char *)text;
    unsigned count = 0;

    if (*text == '.')
        count = g_ascii_strtoull(text + 1, &letter, 10) & 0xff;
    found->element_bits = lp_arm_letter_bits(*letter);
    found->is_lane = file == 'v' && (!count || strchr(letter, '['));
    found->operand.is_scalable = file != 'v';

    if (file == 'p') {
        found->operand.bits = LEAST_SVE_BITS / 8;
    } else if (file == 'z') {
        found->operand.bits = found->vector_bits = LEAST_SVE_BITS;
    } else {
        found->operand.bits = MAX(count, 1) * found->element_bits;
        found->vector_bits = found->is_lane ? 0 : found->operand.bits;
    }
}

/* FALSE if the text does not begin with a register. */
static gboolean parse_register(const char *text, shaped_register *found)
{
    lp_operand *operand = &found->operand;
    *found =
        (shaped_register){.operand = {.kind = LP_OPERAND_REGISTER, .scale = 1, .is_read = TRUE}};

    char file = *text;
    if (lp_is_one_of(text, "sp wsp xzr wzr")) {
        operand->bits = found->element_bits = file == 'w' ? 32 : 64;
        if (text[1] == 'z')
            operand->kind = LP_OPERAND_IMMEDIATE;
        else
            operand->reg = LP_SP;
        return TRUE;
    }
    if (!file || !strchr("xwbhsdqvzp", file) || !g_ascii_isdigit(text[1]))
        return FALSE;

    char *rest;
    uint64_t number = g_ascii_strtoull(text + 1, &rest, 10);
    if (number >= (file == 'p' ? 16 : 32) || *rest == '_')
        return FALSE; /* s3_0_c0_c0_0 is a system register */

    if (file == 'x' || file == 'w') {
        operand->reg = LP_GENERAL_REGISTER + number;
        operand->bits = found->element_bits = file == 'w' ? 32 : 64;
    } else if (strchr("vzp", file)) {
        operand->reg = (file == 'p' ? LP_MASK_REGISTER : LP_VECTOR_REGISTER) + number;
        parse_arrangement(found, file, rest);
    } else if (file == 'q') {
        operand->reg = LP_VECTOR_REGISTER + number;
        operand->bits = found->vector_bits = 128;
    } else {
        operand->reg = LP_VECTOR_REGISTER + number;
        operand->bits = found->element_bits = lp_arm_letter_bits(file);
    }
    return TRUE;
}

static void add_register(lp_operation *operation, lp_arm_hints *hints, const shaped_register *found)
{
    if (!operation->operand_count)
        hints->is_lane = found->is_lane;
    if (!operation->element_bits)
        operation->element_bits = found->element_bits;

    operation->vector_bits = MAX(operation->vector_bits, found->vector_bits);
    operation->is_scalable |= found->vector_bits && found->operand.is_scalable;
    lp_operands_add(operation, found->operand);
}

/* "{v0.2d, v1.2d}", "{z0.d-z3.d}" or "{v0.d}[1]" */
static void parse_list(lp_operation *operation, lp_arm_hints *hints, const char *text)
{
    g_autofree char *inside = g_strndup(text + 1, strcspn(text + 1, "}"));
    g_auto(GStrv) items = lp_operands_split(inside);

    for (char **item = items; *item; item++) {
        const char *dash = strchr(*item, '-');
        shaped_register next, last;
        if (!parse_register(*item, &next) || !parse_register(dash ? dash + 1 : *item, &last) ||
            !lp_is_vector_register(next.operand.reg) || !lp_is_vector_register(last.operand.reg))
            continue;

        add_register(operation, hints, &next);
        while (next.operand.reg != last.operand.reg) {
            next.operand.reg =
                LP_VECTOR_REGISTER + (next.operand.reg - LP_VECTOR_REGISTER + 1) % 32;
            add_register(operation, hints, &next);
        }
    }
}

/* The number after the # in "#-16", "#0x10" or "lsl #3"; 0 if there is none. */
static int64_t number_in(const char *text)
{
    const char *sign = strchr(text, '#');

    return sign ? (int64_t)g_ascii_strtoull(sign + 1, NULL, 0) : 0;
}

static gboolean is_shift(const char *text)
{
    return lp_starts_with_one_of(text, strcspn(text, " "), "lsl lsr asr ror msl uxt* sxt*");
}

/* What a shift or an extension multiplies by, or 0 if it does something else. */
static uint64_t factor_of(const char *shift)
{
    if (lp_is_one_of(shift, "lsr* asr* ror*"))
        return 0;
    return (uint64_t)1 << (number_in(shift) & 63);
}

static void apply_shift(lp_operand *operand, const char *shift)
{
    uint64_t factor = factor_of(shift);

    if (operand->kind == LP_OPERAND_REGISTER)
        operand->scale = factor <= G_MAXUINT ? factor : 0;
    else
        operand->value = (int64_t)((uint64_t)operand->value * factor);
}

/* "[x0, #8]!", "[x0, w1, sxtw #3]", "[x0, #1, mul vl]" or "[z0.d, #8]" */
static void parse_memory(lp_operation *operation, lp_arm_hints *hints, const char *text)
{
    g_autofree char *inside = g_strndup(text + 1, strcspn(text + 1, "]"));
    g_auto(GStrv) terms = lp_operands_split(inside);
    lp_operand memory = {.kind = LP_OPERAND_MEMORY};

    for (char **term = terms; *term; term++) {
        shaped_register found;

        if (**term == '#') {
            memory.value = number_in(*term);
        } else if (g_str_equal(*term, "mul vl")) {
            hints->counts_vectors = TRUE;
        } else if (!parse_register(*term, &found)) {
            memory.scale *= factor_of(*term);
        } else if (term == terms) {
            memory.reg = found.operand.reg;
        } else if (found.operand.reg) {
            memory.index = found.operand.reg;
            memory.scale = 1;
        }
    }

    if (g_str_has_suffix(text, "!")) {
        memory.advance = memory.value;
        operation->writes |= lp_register_bit(memory.reg);
    }
    lp_operands_add(operation, memory);
}

/* What follows an address is added to its base after the access. */
static void parse_post_index(lp_operation *operation, lp_operand *memory, const char *text)
{
    shaped_register step;

    operation->writes |= lp_register_bit(memory->reg);
    if (parse_register(text, &step))
        lp_operands_add(operation, step.operand);
    else
        memory->advance = number_in(text);
}

static void parse_word(lp_operation *operation, lp_arm_hints *hints, const char *text)
{
    if (is_shift(text) && operation->operand_count)
        apply_shift(&operation->operands[operation->operand_count - 1], text);
    else if (g_str_has_prefix(text, "mul #"))
        hints->multiplier = number_in(text) & 0xff;
    else if (lp_is_one_of(text, "pow2 vl* mul3 mul4"))
        hints->has_pattern = TRUE;
    else
        operation->condition = lp_arm_condition(text);
}

static void parse_operand(lp_operation *operation, lp_arm_hints *hints, const char *text,
                          gboolean is_first)
{
    shaped_register found;

    if (*text == '[') {
        parse_memory(operation, hints, text);
    } else if (*text == '{') {
        parse_list(operation, hints, text);
    } else if (*text == '#') {
        lp_operands_add_immediate(operation, number_in(text));
    } else if (g_ascii_isdigit(*text)) {
        lp_operands_add_immediate(operation, (int64_t)g_ascii_strtoull(text, NULL, 16));
    } else if (!parse_register(text, &found)) {
        parse_word(operation, hints, text);
    } else if (*text == 'p' && !found.element_bits && !is_first) {
        operation->is_masked = TRUE;
        operation->reads |= lp_register_bit(found.operand.reg);
        hints->is_merging = g_str_has_suffix(text, "/m");
    } else {
        add_register(operation, hints, &found);
    }
}

lp_arm_hints lp_arm_parse_operands(lp_operation *operation, const char *text)
{
    g_auto(GStrv) operands = lp_operands_split(text);
    lp_arm_hints hints = {.multiplier = 1};

    for (unsigned i = 0; operands[i]; i++) {
        gboolean follows_address = i > 0 && *operands[i - 1] == '[' && *operands[i] != '[';

        if (follows_address)
            parse_post_index(operation, &operation->operands[operation->operand_count - 1],
                             operands[i]);
        else
            parse_operand(operation, &hints, operands[i], i == 0);

        if (i == 0)
            hints.first_count = operation->operand_count;
    }
    return hints;
}
