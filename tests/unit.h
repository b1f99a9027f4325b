/* What every CUnit program shares: a main, checks that print their values, scratch space. */
#pragma once

#include <CUnit/CUnit.h>
#include <glib.h>

typedef struct {
    const char *name;
    void (*run)(void);
} lp_test;

#define TEST(function) ((lp_test){#function, function})

/* Defines main() over a list of TEST(function). */
#define TEST_MAIN(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const lp_test tests[] = {__VA_ARGS__};                                                     \
        return lp_test_main(__FILE__, tests, G_N_ELEMENTS(tests));                                 \
    }

/* 0 if all passed, 1 if one failed, 77 if none failed and one was skipped. */
int lp_test_main(const char *suite, const lp_test *tests, size_t count);

/* Notes that the calling test cannot run here; the caller returns. A failure when CI is set. */
void lp_test_skip(const char *reason);

/* A path in a folder that is removed when the program ends. Owned by the harness. */
const char *lp_test_scratch(const char *name);

/* A path under ../shared/data, owned by the harness; NULL, after a skip, if it is absent. */
const char *lp_test_shared(const char *name);

/* A plain CSV file (no quoting) as a list of column-to-text hash tables. */
GPtrArray *lp_test_read_csv(const char *path);

void lp_test_check(gboolean passed, const char *file, int line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void lp_test_check_text(const char *got, const char *wanted, gboolean whole, const char *file,
                        int line);
void lp_test_check_near(double got, double wanted, double tolerance, const char *file, int line);

#define CHECK(condition, ...) lp_test_check(!!(condition), __FILE__, __LINE__, __VA_ARGS__)
#define CHECK_TEXT(got, wanted) lp_test_check_text(got, wanted, TRUE, __FILE__, __LINE__)
#define CHECK_CONTAINS(got, part) lp_test_check_text(got, part, FALSE, __FILE__, __LINE__)
#define CHECK_NEAR(got, wanted, within) lp_test_check_near(got, wanted, within, __FILE__, __LINE__)
#define CHECK_EQUAL(got, wanted) CHECK_NEAR(got, wanted, 0)

/* Ends the test, failed, unless the condition holds. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            CHECK(FALSE, "%s", #condition);                                                        \
            return;                                                                                \
        }                                                                                          \
    } while (0)

/* The message of a GError that may be NULL. */
#define MESSAGE(error) ((error) ? (error)->message : NULL)
