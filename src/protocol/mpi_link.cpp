#include "protocol/mpi_link.h"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <stdexcept>
#include <thread>

#include "core/error.h"
#include "core/process.h"

namespace tutti {
namespace {

/// MPI counts are ints, so a long message goes in pieces.
constexpr std::size_t piece_bytes = std::size_t{16} << 20;
constexpr int last_piece = 0;
constexpr int earlier_piece = 1;
constexpr int probes_per_poll = 64;

void check_mpi(int code) {
    if (code == MPI_SUCCESS) return;
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw std::runtime_error("MPI failed: " + text.substr(0, length));
}

bool is_complete(MPI_Request& request) {
    int complete = 0;
    check_mpi(MPI_Test(&request, &complete, MPI_STATUS_IGNORE));
    return complete != 0;
}

bool has_variable(const char* name) { return std::getenv(name) != nullptr; }

long number_in_variable(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

}  // namespace

bool has_other_ranks() {
    if (has_variable("OMPI_COMM_WORLD_SIZE")) return number_in_variable("OMPI_COMM_WORLD_SIZE") > 1;
    if (has_variable("SLURM_PTY_PORT")) return false;  // A shell opened by `srun --pty` is no rank.
    const long tasks = number_in_variable("SLURM_STEP_NUM_TASKS");
    if (has_variable("PMIX_RANK") || has_variable("PMI_RANK")) {
        return tasks != 1 || has_variable("SLURM_HET_SIZE");
    }
    if (tasks <= 1) return false;
    if (number_in_variable("SLURM_PROCID") != 0) std::_Exit(exit_bad_input);
    throw InputError("srun started " + std::to_string(tasks) + " tasks without MPI; use `srun --mpi=pmix`");
}

struct MpiLink::State {
    struct Sending {
        MPI_Request request;
        std::shared_ptr<const std::string> bytes;
    };
    struct Receiving {
        MPI_Request request;
        int tag;
        std::string bytes;
    };
    struct Source {
        std::deque<Receiving> pieces;
        std::string assembled;
    };

    int rank = 0;
    int ranks = 1;
    std::map<Rank, std::deque<Sending>> sending;
    std::map<Rank, Source> receiving;
    std::deque<Packet> arrived;

    void reap_sends() {
        for (auto& [to, queue] : sending) {
            while (!queue.empty() && is_complete(queue.front().request)) queue.pop_front();
        }
        std::erase_if(sending, [](const auto& entry) { return entry.second.empty(); });
    }

    bool start_receive() {
        int found = 0;
        MPI_Status status;
        // Open MPI looks for a match before it makes progress, so a first probe misses what has just come.
        for (int probe = 0; probe < 2 && found == 0; ++probe) {
            check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status));
        }
        if (found == 0) return false;
        int size = 0;
        check_mpi(MPI_Get_count(&status, MPI_BYTE, &size));
        Receiving& piece = receiving[status.MPI_SOURCE].pieces.emplace_back(
            Receiving{MPI_REQUEST_NULL, status.MPI_TAG, std::string(size, '\0')});
        check_mpi(MPI_Irecv(piece.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
                            MPI_COMM_WORLD, &piece.request));
        return true;
    }

    void reap_receives() {
        for (auto& [from, source] : receiving) {
            for (; !source.pieces.empty() && is_complete(source.pieces.front().request);
                 source.pieces.pop_front()) {
                source.assembled += source.pieces.front().bytes;
                if (source.pieces.front().tag == last_piece) {
                    arrived.push_back({from, std::exchange(source.assembled, {})});
                }
            }
        }
        std::erase_if(receiving, [](const auto& entry) {
            return entry.second.pieces.empty() && entry.second.assembled.empty();
        });
    }
};

MpiLink::MpiLink() : state_(std::make_unique<State>()) {
    int provided = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &state_->rank));
    check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &state_->ranks));
}

MpiLink::~MpiLink() = default;

Rank MpiLink::rank() const { return state_->rank; }

Rank MpiLink::ranks() const { return state_->ranks; }

void MpiLink::send(Rank to, const std::shared_ptr<const std::string>& bytes) {
    for (std::size_t offset = 0; offset < bytes->size(); offset += piece_bytes) {
        const std::size_t size = std::min(piece_bytes, bytes->size() - offset);
        const int tag = offset + size == bytes->size() ? last_piece : earlier_piece;
        State::Sending& piece = state_->sending[to].emplace_back(State::Sending{MPI_REQUEST_NULL, bytes});
        check_mpi(MPI_Isend(bytes->data() + offset, static_cast<int>(size), MPI_BYTE, to, tag, MPI_COMM_WORLD,
                            &piece.request));
    }
}

std::optional<MpiLink::Packet> MpiLink::poll() {
    if (state_->arrived.empty()) {
        state_->reap_sends();
        int probes = 0;
        while (probes < probes_per_poll && state_->start_receive()) ++probes;
        state_->reap_receives();
    }
    if (state_->arrived.empty()) return std::nullopt;
    Packet packet = std::move(state_->arrived.front());
    state_->arrived.pop_front();
    return packet;
}

bool MpiLink::is_transferring() const { return !state_->sending.empty() || !state_->receiving.empty(); }

void MpiLink::close(int exit_code, double patience_seconds) {
    const double deadline = steady_seconds() + patience_seconds;
    const auto drain_until = [&](const auto& is_done) {
        while (!is_done()) {
            if (steady_seconds() > deadline) {
                std::fflush(nullptr);
                MPI_Abort(MPI_COMM_WORLD, exit_code);
            }
            if (!poll()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    };
    drain_until([&] { return state_->sending.empty(); });
    MPI_Request barrier = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibarrier(MPI_COMM_WORLD, &barrier));
    drain_until([&] { return is_complete(barrier); });
    check_mpi(MPI_Finalize());
}

}  // namespace tutti
