#include "symbols/loops/recipe.h"

static const lp_value *input_at(const lp_trace *trace, const lp_instruction *instruction,
                                unsigned input)
{
    if (input == LP_GENERAL_REGISTERS)
        return trace->vector_length;
    return lp_traced_at(trace, instruction)->registers[input];
}

static int64_t greatest_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return ABS(a);
}

static lp_recipe from_one_input(const lp_trace *trace, const lp_instruction *instruction,
                                const lp_value *value)
{
    enum { MOST_DIVISOR = 64 };

    for (unsigned input = 0; input < LP_RECIPE_INPUTS; input++) {
        const lp_value *held = input_at(trace, instruction, input);
        int64_t above, below;
        if (!held || !held->count || !lp_is_multiple(value, held, &above, &below))
            continue;

        int64_t common = greatest_divisor(above, below);
        above /= common;
        below /= common;
        if (ABS(below) <= MOST_DIVISOR)
            return (lp_recipe){.constant = below * value->constant - above * held->constant,
                               .factors = {above},
                               .divisor = below,
                               .inputs = {input}};
    }
    return (lp_recipe){0};
}

static lp_recipe from_two_inputs(const lp_trace *trace, const lp_instruction *instruction,
                                 const lp_value *value)
{
    lp_term latest = value->terms[value->count - 1];

    for (unsigned input = 0; input < LP_RECIPE_INPUTS; input++) {
        const lp_value *held = input_at(trace, instruction, input);
        int64_t own = held ? lp_factor_in(held, latest.unknown) : 0;
        if (!own || latest.factor % own != 0)
            continue;

        int64_t factor = latest.factor / own;
        const lp_value *rest = lp_add_multiple(trace->values, value, held, -factor);
        lp_recipe recipe = rest ? from_one_input(trace, instruction, rest) : (lp_recipe){0};
        if (recipe.divisor) {
            recipe.inputs[1] = input;
            recipe.factors[1] = factor * recipe.divisor;
            return recipe;
        }
    }
    return (lp_recipe){0};
}

static lp_recipe from_registers(const lp_trace *trace, const lp_instruction *instruction,
                                const lp_value *value)
{
    if (lp_is_constant(value))
        return (lp_recipe){.constant = value->constant, .divisor = 1};

    lp_recipe recipe = from_one_input(trace, instruction, value);
    return recipe.divisor ? recipe : from_two_inputs(trace, instruction, value);
}

lp_recipe lp_recipe_for(const lp_trace *trace, const lp_instruction *instruction,
                        const lp_value *value)
{
    if (!value || !lp_traced_at(trace, instruction)->registers)
        return (lp_recipe){0};

    lp_recipe recipe = from_registers(trace, instruction, value);
    int64_t vectors = lp_factor_in(value, trace->vector_length->terms[0].unknown);
    if (recipe.divisor || !vectors)
        return recipe;

    const lp_value *rest = lp_add_multiple(trace->values, value, trace->vector_length, -vectors);
    recipe = from_registers(trace, instruction, rest);
    recipe.inputs[2] = LP_GENERAL_REGISTERS;
    recipe.factors[2] = vectors * recipe.divisor;
    return recipe;
}

gboolean lp_recipe_result(const lp_recipe *recipe, const uint64_t inputs[LP_RECIPE_INPUTS],
                          gboolean is_narrow, int64_t *result)
{
    if (!recipe->divisor)
        return FALSE;

    uint64_t sum = (uint64_t)recipe->constant;
    for (size_t i = 0; i < G_N_ELEMENTS(recipe->inputs); i++) {
        if (!recipe->factors[i])
            continue;

        /* That may be a negative number of 32 bits, which has not been widened. */
        uint64_t input = inputs[recipe->inputs[i]];
        if ((!is_narrow && input >> 31 == 1) ||
            (recipe->inputs[i] == LP_GENERAL_REGISTERS && !input))
            return FALSE;
        sum += input * (uint64_t)recipe->factors[i];
    }

    int64_t whole = is_narrow ? (int32_t)sum : (int64_t)sum;
    if (whole == INT64_MIN || whole % recipe->divisor != 0)
        return FALSE;
    *result = whole / recipe->divisor;
    return TRUE;
}
