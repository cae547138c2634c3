// An MPI program whose last two ranks tune, several times, while its own message is under way.

#include <mpi.h>
#include <tutti/tutti.h>

#include <cstdio>

namespace {

void tune_together(MPI_Comm team) {
    int rank = 0;
    MPI_Comm_rank(team, &rank);
    int mine = 42;
    MPI_Request sending = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Isend(&mine, 1, MPI_INT, 1, 0, team, &sending);

    // Rank 0 drives no device, so every row must have come through the communicator.
    const tutti::TuneOptions options{.devices = {.compile_only = rank == 0},
                                     .communicator = MPI_Comm_c2f(team)};
    const tutti::Job job = rank == 0 ? tutti::Job::load("job.toml") : tutti::Job();
    try {
        (void)tutti::tune(tutti::Job(job).set("search.sede", 1), options);
    } catch (const tutti::InputError& error) {
        std::printf("rank %d refused: %s\n", rank, error.what());
    }
    for (int round = 0; round < 2; ++round) {
        const tutti::Outcome outcome = tutti::tune(job, options);
        std::printf("rank %d ok=%d rows=%zu\n", rank, int{outcome.ok()}, outcome.results.rows().size());
    }

    int received = 0;
    if (rank == 1) MPI_Recv(&received, 1, MPI_INT, 0, 0, team, MPI_STATUS_IGNORE);
    if (rank == 1) std::printf("received %d\n", received);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
}

}  // namespace

int main() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm team = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 1, rank, &team);
    if (team != MPI_COMM_NULL) tune_together(team);
    return MPI_Finalize();
}
