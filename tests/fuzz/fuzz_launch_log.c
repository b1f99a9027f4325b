/* The input is what the processes of a followed script have appended to its log of launches. */
#include "sampling/process/launch_log.h"
#include "tests/fuzz/support.h"

#include <fcntl.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    g_autoptr(lp_launch_log) log = lp_launch_log_new((char *[]){"lastprof", "it's", NULL});
    const char *address = lp_launch_log_address(log);
    g_autofree char *path = g_strndup(address, strcspn(address, " "));

    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size || close(fd) < 0)
        g_error("cannot write %s", path);
    g_free(lp_launch_log_take(log, 1));

    unsigned number = 0;
    g_auto(GStrv) recorder = lp_launch_log_enter(address, "srun app", &number);
    g_assert_cmpstr(recorder[1], ==, "it's");
    g_assert_cmpuint(number, >=, 1);

    g_autofree char *command = lp_launch_log_take(log, getpid());
    if (size == 0 || data[size - 1] == '\0')
        g_assert_cmpstr(command, ==, "srun app");
    return 0;
}
