/* The input is objdump's listing of one function, which is read for both architectures. */
#include "symbols/code/flow.h"
#include "symbols/code/loop_widths.h"
#include "tests/fuzz/support.h"
#include "tests/symbols/listing.h"

static void check_instruction(const lp_routine *routine, const lp_instruction *instruction)
{
    g_assert_true(lp_routine_at(routine, instruction->address) == instruction);
    g_assert_cmpuint(instruction->block, <=, instruction - routine->instructions);
    for (const lp_loop *loop = instruction->loop; loop; loop = loop->parent)
        g_assert_true(loop->start <= instruction->address && instruction->address <= loop->last);

    lp_operation operation = lp_routine_operation(routine, instruction);
    g_assert_cmpuint(operation.operand_count, <=, LP_MOST_OPERANDS);
    g_assert_true(operation.reads >> LP_OTHER_REGISTER == 0);

    g_autoptr(GPtrArray) predecessors = g_ptr_array_new();
    lp_routine_predecessors(routine, instruction, predecessors);
    g_assert_cmpuint(predecessors->len, <=, routine->count);
}

static void find_loops(unsigned machine, const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(listed_routine) made = routine_of_listing(machine, text ? text : "");
    lp_routine *routine = &made->routine;

    lp_flow_find_loops(routine);
    lp_loops_find_widths(routine);
    for (unsigned i = 0; i < routine->count; i++)
        check_instruction(routine, &routine->instructions[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    find_loops(EM_X86_64, data, size);
    find_loops(EM_AARCH64, data, size);
    return 0;
}
