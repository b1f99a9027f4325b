#include "symbols/code/array_questions.h"

#include <stdlib.h>

/* The numbers are those of each architecture's ABI. */
typedef struct {
    unsigned machine, count;
    unsigned stack_pointer, frame_pointer;
    const uint8_t *first_eight; /* by the number in the encoding; NULL if they are the same */
} numbering;

static const numbering numberings[] = {
    {EM_X86_64, 16, 7, 6, (const uint8_t[]){0, 2, 1, 3, 7, 6, 4, 5}},
    {EM_AARCH64, 32, 31, 29, NULL},
};

static const numbering *numbering_of(Elf *elf)
{
    for (size_t i = 0; i < G_N_ELEMENTS(numberings); i++)
        if (numberings[i].machine == lp_elf_machine(elf))
            return &numberings[i];
    return NULL;
}

static void find_cfa(lp_array_question *question, Elf *elf)
{
    Dwarf_CFI *tables = dwarf_getcfi_elf(elf);
    if (!tables)
        return;

    Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule = NULL;
    size_t length = 0;
    if (dwarf_cfi_addrframe(tables, question->address, &frame) == 0 &&
        dwarf_frame_cfa(frame, &rule, &length) == 0 && length == 1) {
        question->leads_to_cfa = rule->atom == DW_OP_bregx && rule->number == question->reg;
        question->cfa_offset = (int64_t)rule->number2;
    }

    free(frame);
    dwarf_cfi_end(tables);
}

gboolean lp_array_question_set_register(lp_array_question *question, Elf *elf, lp_register reg)
{
    const numbering *numbers = numbering_of(elf);
    unsigned number = reg - LP_GENERAL_REGISTER;
    if (!numbers || number >= numbers->count)
        return FALSE;

    if (numbers->first_eight && number < 8)
        number = numbers->first_eight[number];
    question->reg = number;
    question->may_hold_frame = number == numbers->stack_pointer || number == numbers->frame_pointer;

    if (question->kind == LP_ASK_FRAME && question->may_hold_frame)
        find_cfa(question, elf);
    return question->kind != LP_ASK_VARIABLE || number != numbers->stack_pointer;
}
