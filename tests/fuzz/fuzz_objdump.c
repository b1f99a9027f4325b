/* The input is objdump's listing of one function, which is read for both architectures. */
#include "symbols/code/flow.h"
#include "symbols/code/opcodes.h"
#include "symbols/decode/objdump.h"
#include "tests/fuzz/support.h"

static void find_loops(unsigned machine, const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    GStringChunk *strings = g_string_chunk_new(1); /* so that ASan sees where each text ends */
    g_autoptr(GArray) listing = lp_objdump_parse(text, strings);
    g_autoptr(GPtrArray) loops = g_ptr_array_new_with_free_func(g_free);
    lp_routine routine = {(lp_instruction *)listing->data, listing->len, loops};
    for (unsigned i = 0; i < routine.count; i++) {
        lp_instruction *instruction = &routine.instructions[i];
        lp_opcode_read_flow(machine, instruction);
        lp_opcode_leaves_frame(instruction->text);
        lp_opcode_operation(machine, instruction->text);
    }
    lp_flow_find_loops(&routine, routine.count ? routine.instructions->address : 0);
    for (unsigned i = 0; i < routine.count; i++) {
        const lp_instruction *instruction = &routine.instructions[i];
        g_assert_true(lp_routine_at(&routine, instruction->address) == instruction);
        g_assert_cmpuint(instruction->block, <=, i);
        for (const lp_loop *loop = instruction->loop; loop; loop = loop->parent)
            g_assert_true(loop->start <= instruction->address &&
                          instruction->address <= loop->last);
    }
    g_string_chunk_free(strings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    find_loops(EM_X86_64, data, size);
    find_loops(EM_AARCH64, data, size);
    return 0;
}
