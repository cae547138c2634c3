#include "cluster/mpi_link.h"

#include <mpi.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "cluster/mpi_calls.h"
#include "core/error.h"
#include "core/process.h"

namespace tutti::detail {
namespace {

/// MPI counts are ints, so a long message goes in pieces.
constexpr std::size_t piece_bytes = std::size_t{16} << 20;
constexpr int last_piece = 0;
constexpr int earlier_piece = 1;
constexpr int probes_per_poll = 64;

/// What is under way on one communicator. MPI writes into it until each request is complete.
struct Transfers {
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

    MPI_Comm communicator = MPI_COMM_NULL;
    std::map<Rank, std::deque<Sending>> sending;
    std::map<Rank, Source> receiving;
    std::deque<Link::Packet> arrived;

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
            check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &found, &status));
        }
        if (found == 0) return false;
        int size = 0;
        check_mpi(MPI_Get_count(&status, MPI_BYTE, &size));
        Receiving& piece = receiving[status.MPI_SOURCE].pieces.emplace_back(
            Receiving{MPI_REQUEST_NULL, status.MPI_TAG, std::string(size, '\0')});
        check_mpi(MPI_Irecv(piece.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
                            communicator, &piece.request));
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

class MpiLink final : public Link {
public:
    explicit MpiLink(MPI_Comm given) {
        check_mpi(MPI_Comm_dup(given, &transfers_->communicator));
        check_mpi(MPI_Comm_set_errhandler(transfers_->communicator, MPI_ERRORS_RETURN));
        check_mpi(MPI_Comm_rank(transfers_->communicator, &rank_));
        check_mpi(MPI_Comm_size(transfers_->communicator, &ranks_));
    }
    MpiLink(const MpiLink&) = delete;
    MpiLink& operator=(const MpiLink&) = delete;
    ~MpiLink() override {
        if (is_closed_) {
            MPI_Comm_free(&transfers_->communicator);
        } else {
            // A silent rank may yet wake and complete a transfer, so the buffers must stay.
            [[maybe_unused]] const Transfers* const kept = transfers_.release();
        }
    }

    Rank rank() const override { return rank_; }
    Rank ranks() const override { return ranks_; }

    void send(Rank to, const std::shared_ptr<const std::string>& bytes) override {
        // A failure is reported with another message, which must not fail in turn, and so on without end.
        if (unreachable_.contains(to)) return;
        addressed_.insert(to);
        for (std::size_t offset = 0; offset < bytes->size(); offset += piece_bytes) {
            const std::size_t size = std::min(piece_bytes, bytes->size() - offset);
            const int tag = offset + size == bytes->size() ? last_piece : earlier_piece;
            auto& piece = transfers_->sending[to].emplace_back(Transfers::Sending{MPI_REQUEST_NULL, bytes});
            const int code = MPI_Isend(bytes->data() + offset, static_cast<int>(size), MPI_BYTE, to, tag,
                                       transfers_->communicator, &piece.request);
            if (code != MPI_SUCCESS) unreachable_.insert(to);
            check_mpi(code);
        }
    }

    std::optional<Packet> poll() override {
        if (transfers_->arrived.empty()) {
            transfers_->reap_sends();
            int probes = 0;
            while (probes < probes_per_poll && transfers_->start_receive()) ++probes;
            transfers_->reap_receives();
        }
        if (transfers_->arrived.empty()) return std::nullopt;
        Packet packet = std::move(transfers_->arrived.front());
        transfers_->arrived.pop_front();
        return packet;
    }

    bool is_transferring() const override {
        return !transfers_->sending.empty() || !transfers_->receiving.empty();
    }

    void close(double patience_seconds) override {
        const double deadline = steady_seconds() + patience_seconds;
        const auto drain_until = [&](const auto& is_done) {
            return wait_until(deadline, [&] {
                while (poll()) continue;
                return is_done();
            });
        };
        // MPI reuses a freed communicator's identity, so no message may be left for a later run to find.
        // A synchronous send of nothing completes only once all before it have been received.
        for (const Rank to : addressed_) {
            auto& last = transfers_->sending[to].emplace_back(Transfers::Sending{MPI_REQUEST_NULL, nullptr});
            check_mpi(
                MPI_Issend(nullptr, 0, MPI_BYTE, to, earlier_piece, transfers_->communicator, &last.request));
        }
        if (!drain_until([&] { return transfers_->sending.empty(); })) return;
        MPI_Request barrier = MPI_REQUEST_NULL;
        check_mpi(MPI_Ibarrier(transfers_->communicator, &barrier));
        is_closed_ = drain_until([&] { return is_complete(barrier) && !is_transferring(); });
    }

private:
    std::unique_ptr<Transfers> transfers_ = std::make_unique<Transfers>();
    std::set<Rank> addressed_;
    std::set<Rank> unreachable_;
    int rank_ = 0;
    int ranks_ = 1;
    bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Link> link_over(std::int64_t communicator) {
    int has_started = 0;
    int has_ended = 0;
    check_mpi(MPI_Initialized(&has_started));
    check_mpi(MPI_Finalized(&has_ended));
    if (has_started == 0 || has_ended != 0)
        throw InputError("a communicator was given, but MPI is not running: call MPI_Init_thread first");
    MPI_Comm given = MPI_Comm_f2c(static_cast<MPI_Fint>(communicator));
    if (given == MPI_COMM_NULL || given == MPI_Comm{})
        throw InputError("the communicator is null, or is not what MPI_Comm_c2f returned");
    return std::make_unique<MpiLink>(given);
}

}  // namespace tutti::detail
