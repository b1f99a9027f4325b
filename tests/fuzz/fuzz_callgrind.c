/* The input is a file of Callgrind's. */
#include "sampling/simulate/callgrind.h"
#include "tests/fuzz/support.h"

static void take(const char *object, G_GNUC_UNUSED uint64_t address,
                 G_GNUC_UNUSED const uint64_t costs[LP_SIMULATED_EVENTS], G_GNUC_UNUSED void *data)
{
    g_assert_null(strchr(object, '\n'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    g_assert_nonnull(file);
    if (lp_callgrind_read(file, take, NULL))
        g_assert_nonnull(memmem(data, size, "totals:", strlen("totals:")));
    fclose(file);
    return 0;
}
