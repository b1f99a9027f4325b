/* The input is a file of `perf record`, whose program is /app. What is imported must open. */
#include "cli/commands/commands.h"
#include "recording/folder.h"
#include "sampling/import/import.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    lp_fuzz_write_binary("root/app");
    g_autoptr(lp_folder) folder = lp_folder_create("rec", "job", FALSE, NULL);
    g_assert_nonnull(folder);
    lp_import_options options = {{data, data + size},
                                 "perf.data",
                                 "root",
                                 "job",
                                 folder->files_dir,
                                 lp_folder_add_part(folder, 0, NULL),
                                 NULL};
    g_autoptr(GError) error = NULL;
    if (lp_import(&options, &error))
        g_assert_cmpint(lp_fuzz_command(lp_report_command, "rec --by module,thread"), ==, 0);
    else
        g_assert_nonnull(error);
    return 0;
}
