/* The input is a file in a folder that lastprof is to write to: a list of its own files, a report
 * of version 0.1.0, or an earlier output. None may pass the user's file off as lastprof's. */
#include "cli/common/earlier_output.h"
#include "plots/files/unlisted.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {"out/.report.lastprof", "out/functions.gp",
                                        "out/functions.csv",    "out/functions.svg",
                                        "out/flamegraph.svg",   "out/index.html"};
    lp_fuzz_start_afresh();
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        lp_fuzz_write(paths[i], data, size);
    lp_fuzz_write("out/lines.csv", "mine", strlen("mine"));

    g_autoptr(lp_checksums) listed = lp_manifest_verify("out", "report", NULL);
    g_autoptr(lp_checksums) unlisted = lp_unlisted_files("out", "report");
    g_assert_false(listed && g_hash_table_contains(listed, "lines.csv"));
    g_assert_false(unlisted && g_hash_table_contains(unlisted, "lines.csv"));

    lp_may_replace("out/functions.csv", LP_STAT_TABLE);
    lp_may_replace("out/functions.csv", LP_EXPORTED_PROFILE);
    return 0;
}
