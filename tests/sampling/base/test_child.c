/* Children that do not get to the end of their work. */
#include "sampling/base/child.h"
#include "tests/unit.h"

#include <sys/stat.h>
#include <unistd.h>

static void hang_the_first_time(const char *path G_GNUC_UNUSED, FILE *answer, const void *mark)
{
    fputs("begun ", answer);
    fflush(answer);
    if (mkdir(mark, 0777) == 0)
        pause();
    fputs("ended", answer);
}

static void child_that_waits_for_a_lock_is_replaced(void)
{
    g_autoptr(GString) answer =
        lp_ask_child(STDIN_FILENO, hang_the_first_time, lp_test_scratch("mark"), &(int){0});
    CHECK_TEXT(answer->str, "begun ended");
}

TEST_MAIN(TEST(child_that_waits_for_a_lock_is_replaced))
