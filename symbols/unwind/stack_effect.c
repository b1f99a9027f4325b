#include "symbols/unwind/stack_effect.h"

#include <glib.h>

/* An instruction is of a row if its bytes under the mask have the row's value. */
static const struct {
    uint32_t mask, value;
    lp_stack_effect effect;
} rows[] = {
    {0xff0000, 0xc30000, {LP_RETURNS, 0}},
    {0xfeff00, 0xf2c300, {LP_RETURNS, 0}}, /* with bnd or rep */
    {0xff0000, 0xe80000, {LP_CALLS, 0}},
    {0xffff00, 0x67e800, {LP_CALLS, 0}}, /* as the linker relaxes one through the GOT */
    {0xff3800, 0xff1000, {LP_CALLS, 0}}, /* indirect */
    {0xf0ff38, 0x40ff10, {LP_CALLS, 0}},
    {0xf00000, 0x500000, {LP_RESIZES_FRAME, 1}}, /* push, pop */
    {0xfff000, 0x415000, {LP_RESIZES_FRAME, 2}},
    {0xff0000, 0xc90000, {LP_RESIZES_FRAME, 1}}, /* leave */
    {0xffffff, 0x4883c4, {LP_RESIZES_FRAME, 4}}, /* add */
    {0xffffff, 0x4881c4, {LP_RESIZES_FRAME, 7}},
    {0xffffff, 0x4883ec, {LP_RESIZES_FRAME, 4}}, /* sub */
    {0xffffff, 0x4881ec, {LP_RESIZES_FRAME, 7}},
};

lp_stack_effect lp_x86_stack_effect(const uint8_t code[LP_STACK_EFFECT_BYTES])
{
    uint32_t bytes = (uint32_t)code[0] << 16 | (uint32_t)code[1] << 8 | code[2];

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if ((bytes & rows[i].mask) == rows[i].value)
            return rows[i].effect;
    return (lp_stack_effect){LP_KEEPS_STACK, 0};
}
