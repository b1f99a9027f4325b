/* The input is objdump's listing of one function, which is read for both architectures. */
#include "symbols/code/flow.h"
#include "symbols/code/loop_widths.h"
#include "symbols/loops/anatomy.h"
#include "symbols/loops/gauge.h"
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

static void study_loops(const lp_routine *routine)
{
    g_autoptr(lp_trace) trace = lp_trace_new(routine);

    for (unsigned i = 0; trace && i <= routine->loops->len; i++) {
        const lp_loop *loop = i < routine->loops->len ? routine->loops->pdata[i] : NULL;
        g_autoptr(lp_anatomy) anatomy = lp_anatomy_new(trace, loop, NULL, NULL);

        g_assert_true(!anatomy || anatomy->body.count <= routine->count);
        if (loop && !loop->parent)
            g_assert_cmpint(lp_entering_of(trace, loop), ==, LP_ENTERED_SOMETIMES);
        else if (loop)
            lp_entering_of(trace, loop);
    }
}

static void read_gauges(const lp_routine *routine)
{
    const uint64_t registers[32] = {8, 0, UINT64_MAX, 1 << 20, INT64_MAX, 3, UINT64_C(1) << 63, 64};
    lp_gauges *gauges = lp_gauges_new(routine);

    for (unsigned i = 0; gauges && i < routine->count; i++) {
        lp_nest_state state;
        if (lp_gauges_read(gauges, &routine->instructions[i], registers, 32, &state))
            g_assert_true(!state.levels[0].trips || state.levels[0].left <= state.levels[0].trips);
    }
    lp_gauges_free(gauges);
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
    study_loops(routine);
    read_gauges(routine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    find_loops(EM_X86_64, data, size);
    find_loops(EM_AARCH64, data, size);
    return 0;
}
