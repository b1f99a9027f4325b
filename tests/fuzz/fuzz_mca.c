/* The input is hwloc's XML of a CPU, a NUL, and llvm-mca's report on a loop of 48 instructions. */
#include "analysis/mca/batch.h"
#include "symbols/decode/operation.h"
#include "tests/fuzz/support.h"

#include <math.h>

enum { INSTRUCTIONS = 48 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    g_auto(GStrv) pieces = lp_fuzz_pieces(data, size, 2);
    const lp_mca_cpu *cpu = lp_mca_cpu_of(pieces[0]);
    if (!cpu)
        return 0;

    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GArray) operations = g_array_new(FALSE, TRUE, sizeof(lp_operation));
    g_ptr_array_set_size(lines, INSTRUCTIONS);
    g_array_set_size(operations, INSTRUCTIONS);

    lp_mca_listing listing = {.lines = lines, .operations = operations};
    g_autoptr(GArray) loops = g_array_new(FALSE, FALSE, sizeof(lp_mca_loop));
    g_array_append_vals(loops, &(lp_mca_loop){.listing = &listing}, 1);

    g_autoptr(GError) error = NULL;
    gboolean is_read = lp_mca_read_report(pieces[1], cpu, loops, &error);
    g_assert_true(is_read == !error);

    const lp_mca_loop *loop = &g_array_index(loops, lp_mca_loop, 0);
    g_assert_true(isfinite(loop->least_cycles) && loop->least_cycles >= loop->throughput_cycles);
    return 0;
}
