/* What `lastprof merge` becomes under a launcher. Only this links MPI, whose errors are fatal. */
#include "cli/commands/merge.h"
#include "cli/common/messages.h"
#include "topology/rank.h"

#include <mpi.h>
#include <unistd.h>

static GBytes *broadcast(GBytes *leaders)
{
    int size = leaders ? (int)g_bytes_get_size(leaders) : 0;
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    GBytes *bytes = leaders ? g_bytes_ref(leaders) : g_bytes_new_take(g_malloc(size), size);
    MPI_Bcast((void *)g_bytes_get_data(bytes, NULL), size, MPI_BYTE, 0, MPI_COMM_WORLD);
    return bytes;
}

static void send_to(GBytes *bytes, int to)
{
    MPI_Send(g_bytes_get_data(bytes, NULL), (int)g_bytes_get_size(bytes), MPI_BYTE, to, 0,
             MPI_COMM_WORLD);
}

static GBytes *receive_from(int from)
{
    MPI_Status status;
    int size;
    MPI_Probe(from, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    void *data = g_malloc(size);
    MPI_Recv(data, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return g_bytes_new_take(data, size);
}

#ifdef __SANITIZE_ADDRESS__
/* MPI libraries leak, from plug-ins that are unloaded by the time of the check. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
#endif

int main(int argc, char **argv)
{
    if (argc < 2 || g_ascii_strcasecmp(argv[1], "merge") != 0) {
        lp_say("this program is started by 'mpirun lastprof merge DIR -o OUT'");
        return LP_EXIT_USAGE;
    }
    /* A process that starts alone rewrites its environment as that of rank 0. */
    lp_rank launched;
    gboolean is_launched = lp_rank_detect(environ, &launched);
    lp_team team = {.broadcast = broadcast, .send = send_to, .receive = receive_from};
    int provided, status = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &team.index);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    if (team.size > 1 || !is_launched)
        status = lp_merge_in_team(argv, &team);
    else if (launched.rank == 0)
        status = lp_merge_alone(argv, "the MPI that lastprof was built with does not see this "
                                      "launcher's other processes");
    MPI_Finalize();
    return status;
}
