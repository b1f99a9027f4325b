#include "analysis/query/filter.h"
#include "symbols/base/mpi_name.h"
#include "tests/unit.h"

static void functions_match_by_their_short_names(void)
{
    static const struct {
        const char *pattern, *name;
        gboolean matches;
    } cases[] = {
        {"relax", "(anonymous namespace)::relax(long)", TRUE},
        {"*::relax", "(anonymous namespace)::relax(long)", TRUE},
        {"Grid::sweep", "app::(anonymous namespace)::Grid::sweep(long) const", TRUE},
        {"Grid::sweep", "Grid<std::pair<int, int> >::sweep(void (*)(int))", TRUE},
        {"axpy", "axpy<long>(long)", TRUE},
        {"axpy<long>", "axpy<long>(long)", TRUE},
        {"axpy<int>", "axpy<long>(long)", FALSE},
        {"Functor::operator()", "Functor::operator()(long) const", TRUE},
        {"Set::operator<", "Set<int>::operator<(Set<int> const&)", TRUE},
        {"Set::operator<", "Set<int>::operator<<(int)", FALSE},
        {"linear_operator::apply", "linear_operator<int>::apply(int)", TRUE},
        {"long", "axpy(long)", FALSE},
        {"MPI_Send", "PMPI_Send", TRUE},
        {"MPI_Comm_rank", "mpi_comm_rank_f08_", TRUE},
        {"MPI_Send", "PMPI_Sendrecv", FALSE},
        {"PMPI_Send", "MPI_Send", TRUE},
        {"PMPI_S*", "MPI_Send", TRUE},
        {"mpi_send_", "MPI_Send", TRUE},
        {"mpi_setup", "mpi_setup_", FALSE},
        {"used", "never_called or used", TRUE},
        {"step", "grid::step(int) or grid::turn(int)", TRUE},
        {"use", "never_called or used", FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *condition = g_strconcat("function=", cases[i].pattern, NULL);
        g_autoptr(lp_filter) filter = lp_filter_parse((char *[]){condition, NULL}, NULL);
        CHECK(lp_filter_passes_name(filter, cases[i].name) == cases[i].matches, "%s and %s",
              cases[i].pattern, cases[i].name);
    }
}

static void mpi_calls_have_the_standards_names(void)
{
    static const char *const entries[] = {
        "PMPI_Allreduce",   "pmpi_allreduce_", "mpi_allreduce__",   "mpi_allreduce_f08ts_",
        "ompi_allreduce_f", "PMPI_ALLREDUCE",  "MPI_Allreduce_f08", "pmpir_allreduce_f08ts_"};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        g_autofree char *name = lp_mpi_name_of(entries[i]);
        CHECK_TEXT(name, "MPI_Allreduce");
    }
    CHECK(!lp_mpi_name_of("ompi_coll_base_allreduce") && !lp_mpi_name_of("mpi_"), "no calls");
}

static void names_that_are_not_utf8_stay_apart(void)
{
    CHECK_TEXT(lp_text("z\xe4hlen 5%").text, "z%E4hlen 5%");
    CHECK_TEXT(lp_text("z\xf6hlen\n\xc3\xa4").text, "z%F6hlen \xc3\xa4");
}

TEST_MAIN(TEST(functions_match_by_their_short_names), TEST(mpi_calls_have_the_standards_names),
          TEST(names_that_are_not_utf8_stay_apart))
