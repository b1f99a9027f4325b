/* From a decoder's register to what DWARF calls it, and how it stands to the stack frame. */
#pragma once

#include "symbols/decode/operation.h"
#include "symbols/dwarf/arrays.h"

/* Fills in all that concerns the register, for a question that has its kind and address. FALSE if
 * no answer can come of that register. */
gboolean lp_array_question_set_register(lp_array_question *question, Elf *elf, lp_register reg);
