#include "analysis/sources/source_policy.h"
#include "tests/unit.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *made(const char *name)
{
    const char *path = lp_test_scratch(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    CHECK(g_file_set_contents(path, "text", -1, NULL), "cannot write %s", path);
    return path;
}

static void only_names_of_sources_pass(void)
{
    static const char *const sources[] = {"a.c",      "A.F90",      "b.x.hpp",    "config.h.in",
                                          "loop.h90", "blocks.cmn", "a.F90.fypp", "include/vector"};
    static const char *const others[] = {"id_rsa", ".netrc",  ".c",         "a.",
                                         "a.pem",  "a.c.key", "secrets.in", "include/a.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        CHECK(!lp_source_refusal(made(sources[i]), geteuid()), "%s is refused", sources[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        CHECK(lp_source_refusal(made(others[i]), geteuid()), "%s passes", others[i]);
}

static void another_users_recording_gets_only_public_sources(void)
{
    uid_t other = geteuid() + 1;
    const char *hidden = made("closed/a.c");
    REQUIRE(chmod(hidden, 0644) == 0);
    CHECK_CONTAINS(lp_source_refusal(hidden, other), "owner");
    char open_to_all[] = "/tmp/lastprof-XXXXXX.c";
    int fd = g_mkstemp(open_to_all);
    REQUIRE(fd >= 0);
    CHECK_CONTAINS(lp_source_refusal(open_to_all, other), "owner");
    CHECK(fchmod(fd, 0644) == 0 && !lp_source_refusal(open_to_all, other), "it is refused");
    close(fd);
    unlink(open_to_all);
}

TEST_MAIN(TEST(only_names_of_sources_pass), TEST(another_users_recording_gets_only_public_sources))
