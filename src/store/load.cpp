#include "store/load.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "core/error.h"
#include "core/files.h"
#include "store/format.h"
#include "store/journal.h"
#include "store/snapshot.h"
#include "store/store.h"

namespace tutti::detail {
namespace {

/// The journal as it was when opened, whatever is appended, renamed or removed later.
std::optional<JournalReader> open_journal(const std::string& path) {
    const auto file = std::make_shared<FileDescriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!*file && errno == ENOENT) return std::nullopt;
    struct stat facts {};
    if (!*file || ::fstat(file->get(), &facts) != 0) {
        throw InputError(fmt::format("cannot read: {}", std::strerror(errno)));
    }
    const auto read = [file](std::uint64_t offset, char* into, std::size_t size) {
        return read_at(file->get(), offset, into, size);
    };
    return JournalReader(read, facts.st_size);
}

/// Runs `read`, and puts the name of the file and `advice` around its errors.
template <class Read>
auto reading(const std::string& path, const std::string& advice, Read read) {
    try {
        return read();
    } catch (const NewerFormat& error) {
        fail_at({path}, error.what());
    } catch (const InputError& error) {
        fail_at({path}, error.what() + advice);
    }
}

std::optional<SnapshotIds> readable_ids(const ResultPaths& paths) {
    try {
        return read_snapshot(paths.snapshot, nullptr);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// Changes whenever either file does.
std::string change_stamp(const ResultPaths& paths) {
    std::string stamp;
    for (const std::string& path : {paths.snapshot, paths.journal}) {
        struct stat facts {};
        stamp += ::stat(path.c_str(), &facts) != 0
                     ? "none;"
                     : fmt::format("{} {} {};", facts.st_ino, facts.st_size, facts.st_ctim.tv_nsec);
    }
    return stamp;
}

/// Stands in for lost run and device records, so that the trials which refer to them survive.
void fill_gaps(Results& results, const Record& record) {
    constexpr std::uint32_t most_ids = 1 << 16;
    const auto fill = [](auto& list, std::uint64_t count, auto stand_in) {
        for (stand_in.id = list.size(); stand_in.id < count && count <= most_ids; ++stand_in.id) {
            list.push_back(stand_in);
        }
    };
    const DeviceRecord unknown{.flag = "its record was lost"};
    if (const auto* run = std::get_if<RunRecord>(&record)) fill(results.runs, run->id, RunRecord{});
    if (const auto* device = std::get_if<DeviceRecord>(&record)) fill(results.devices, device->id, unknown);
    const auto* later = std::get_if<Replacement>(&record);
    const Trial* trial = later != nullptr ? &later->trial : std::get_if<Trial>(&record);
    if (trial != nullptr) fill(results.devices, trial->device + 1ULL, unknown);
}

/// The HDF5 file, if it is whole and the journal does not replace it. Returns whether to add the journal.
bool recover_snapshot(const ResultPaths& paths, JournalReader& journal, Results& results) {
    std::optional<JournalHeader> header;
    try {
        header = journal.header();
    } catch (const NewerFormat& error) {
        fail_at({paths.journal}, error.what());
    } catch (const InputError& error) {
        fail_at({paths.journal}, error.what() + std::string(", so nothing tells which results it belongs to; "
                                                            "move it away to use the HDF5 file alone"));
    }
    const auto ids = readable_ids(paths);
    const bool obsolete = ids && ids->supersedes == header->id;
    if (!obsolete && !header->continues) return true;
    try {
        if (ids && !obsolete && ids->id != header->snapshot)
            throw InputError("the journal is another file's");
        read_snapshot(paths.snapshot, &results);
        return !obsolete;
    } catch (const NewerFormat& error) {
        fail_at({paths.snapshot}, error.what());
    } catch (const InputError& error) {
        warn(fmt::format("left out {}: {}", paths.snapshot, error.what()));
        results = {};
        return true;
    }
}

}  // namespace

// The journal is opened first. If a snapshot then absorbs it, the HDF5 file says so; in the other order, the
// old HDF5 file could be read and its journal be gone.
StoredState load_state(const ResultPaths& paths) {
    const std::string advice =
        fmt::format("; `tutti recover {} -o NEW.h5` saves what is whole", paths.snapshot);
    auto journal = reading(paths.journal, "", [&] { return open_journal(paths.journal); });
    JournalHeader header;
    if (journal) header = reading(paths.journal, advice, [&] { return journal->header(); });

    StoredState state;
    std::optional<SnapshotIds> ids;
    if (journal && !header.continues) ids = readable_ids(paths);
    if (!journal || header.continues || (ids && ids->supersedes == header.id)) {
        if (journal && !is_present(paths.snapshot)) {
            fail_at({paths.journal},
                    fmt::format("it continues {}, which is missing; put that back, or remove "
                                "the journal to start again",
                                paths.snapshot));
        }
        ids = reading(paths.snapshot, "", [&] { return read_snapshot(paths.snapshot, &state.results); });
        state.snapshot_id = ids->id;
        if (!journal || ids->supersedes == header.id) return state;
    }
    if (ids && ids->id != header.snapshot) {
        fail_at({paths.journal},
                fmt::format("it does not belong to this {}; move one of the two away", paths.snapshot));
    }
    state.journal_id = header.id;
    state.journal_version = header.version;
    state.journal_length = reading(paths.journal, advice, [&] {
        return journal->replay([&](Record record) { state.results.apply(std::move(record)); });
    });
    return state;
}

std::uint64_t snapshot_id_of(const ResultPaths& paths) {
    return readable_ids(paths).value_or(SnapshotIds{}).id;
}

std::uint64_t journal_id_of(const ResultPaths& paths) {
    try {
        auto journal = open_journal(paths.journal);
        return journal ? journal->header().id : 0;
    } catch (const InputError&) {
        return 0;
    }
}

Results load_results(const std::string& path) {
    constexpr int most_tries = 10;
    const ResultPaths paths(path);
    for (int tries = 1;; ++tries) {
        const std::string before = change_stamp(paths);
        try {
            return load_state(paths).results;
        } catch (const InputError&) {
            // A writer that replaces both files in mid-read looks like damage.
            if (tries == most_tries || change_stamp(paths) == before) throw;
        }
    }
}

Results recover_results(const std::string& path) {
    const ResultPaths paths(path);
    auto journal = reading(paths.journal, "", [&] { return open_journal(paths.journal); });
    if (!journal) return load_results(path);
    Results results;
    if (!recover_snapshot(paths, *journal, results)) return results;
    const auto keep = [&](Record record) {
        fill_gaps(results, record);
        results.apply(std::move(record));
    };
    const std::uint64_t lost = reading(paths.journal, "", [&] { return journal->salvage(keep); });
    if (lost > 0) warn(fmt::format("left out {} bytes of {}", lost, paths.journal));
    return results;
}

}  // namespace tutti::detail
