#include "cli/launch/hydra.h"
#include "tests/unit.h"

static void the_program_is_found_after_the_options(void)
{
    static const char *const cases[][2] = {
        {"./app -n 2", "./app"},
        {"-n 2 absent", "absent"},
        {"--np=2 -prepend-rank sh", "sh"},
        {"-genv CC true -env A=b -genv=C d -genv=E=f ./app", "./app"},
        {"-launcher sh -f ./hosts -wdir /tmp ./app", "./app"},
        {"-new-option 7 -new-flag ./app", "./app"},
        {"-n 1 ./app x : -n 2 ./other", "./app"},
        {"-n 1 ./app : -path /opt other", "none"},
        {"-configfile ./programs", "none"},
        {"-n 2", "none"},
        {"-genv A", "none"},
        {"--version", "none"},
        {"", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = g_strsplit(cases[i][0], " ", -1);
        gssize program = lp_hydra_find_programs(words);
        CHECK_TEXT(program < 0 ? "none" : words[program], cases[i][1]);
    }
}

TEST_MAIN(TEST(the_program_is_found_after_the_options))
