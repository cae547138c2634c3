#include "store/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <random>

#include "core/error.h"
#include "store/journal.h"
#include "store/journal_writer.h"
#include "store/load.h"
#include "store/snapshot.h"
#include "store/validate.h"
#include "store/writer_lock.h"

namespace tutti::detail {
namespace {

std::uint64_t new_file_id() {
    std::random_device entropy;
    return std::uniform_int_distribution<std::uint64_t>(1)(entropy);
}

/// The locked files of one set of results. Each step replaces one file whole, and leaves a valid pair.
class OutputFiles {
public:
    explicit OutputFiles(const std::string& path) : paths(path), lock_(paths) {
        remove_if_present(paths.partial);
    }

    /// Returns the new file's id. The journal is obsolete from then on.
    std::uint64_t replace_snapshot(const Results& results) const {
        const SnapshotIds ids{new_file_id(), journal_id_of(paths)};
        // A journal without a readable id cannot be marked obsolete, and would spoil the new file.
        if (ids.supersedes == 0) remove_if_present(paths.journal);
        replace(paths.snapshot, [&] {
            try {
                write_snapshot(paths.partial, results, ids, paths.snapshot);
            } catch (const std::runtime_error& error) {
                throw std::runtime_error(fmt::format("cannot write {}: {}", paths.snapshot, error.what()));
            }
        });
        return ids.id;
    }

    void replace_journal(std::string_view bytes) const {
        replace(paths.journal, [&] {
            const FileDescriptor file(
                ::open(paths.partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
            if (!file) fail_with_errno("cannot write " + paths.journal);
            write_all(file.get(), bytes, paths.journal);
        });
    }

    const ResultPaths paths;

private:
    template <class Write>
    void replace(const std::string& target, Write write) const {
        try {
            write();
            publish_partial(paths, target);
        } catch (...) {
            ::unlink(paths.partial.c_str());
            throw;
        }
    }

    WriterLock lock_;
};

class FileStore final : public Store {
public:
    FileStore(const std::string& path, bool overwrite) : files_(path) {
        if (!results_exist(path)) return;
        keep_old_files_ = overwrite;
        if (!overwrite) resume();
    }

    ~FileStore() override {
        try {
            if (!failed_) FileStore::flush();
        } catch (const std::exception& error) {
            warn(error.what());
        }
    }

    const Results& results() const override { return results_; }
    Results take_results() override { return std::move(results_); }

    void append(Record record) override {
        if (holds_attachment(record)) return;
        // Records of two versions cannot share a journal. Until now, the release that wrote it could go on.
        if (has_older_journal_) absorb_journal();
        const std::size_t before = pending_.size();
        try {
            append_frame(record, pending_);
            results_.apply(std::move(record));
        } catch (...) {
            pending_.resize(before);
            throw;
        }
        keep_old_files_ = false;
        if (!journal_ || pending_.size() >= most_pending) flush();
    }

    void flush() override {
        failed_ = true;
        if (journal_) {
            journal_->write(pending_);
        } else if (!pending_.empty()) {
            start_journal();
        }
        pending_.clear();
        failed_ = false;
    }

    void snapshot() override {
        flush();
        const bool is_complete = snapshot_id_ != 0 && !journal_ && !has_older_journal_;
        if (!keep_old_files_ && !is_complete) absorb_journal();
    }

private:
    static constexpr std::size_t most_pending = std::size_t{1} << 18;

    bool holds_attachment(const Record& record) const {
        const auto* attachment = std::get_if<Attachment>(&record);
        if (attachment == nullptr) return false;
        const auto stored = results_.attachments.find(attachment->name);
        return stored != results_.attachments.end() && stored->second == attachment->bytes;
    }

    void absorb_journal() {
        snapshot_id_ = files_.replace_snapshot(results_);
        journal_.reset();
        has_older_journal_ = false;
        remove_if_present(files_.paths.journal);
    }

    void resume() {
        const ResultPaths& paths = files_.paths;
        StoredState state = load_state(paths);
        results_ = std::move(state.results);
        snapshot_id_ = state.snapshot_id;
        if (state.journal_id == 0) return remove_if_present(paths.journal);
        if (const auto torn = std::filesystem::file_size(paths.journal) - state.journal_length) {
            warn(fmt::format("{}: dropped an unfinished record of {} bytes at its end", paths.journal, torn));
        }
        has_older_journal_ = state.journal_version < format_version;
        if (!has_older_journal_) journal_.emplace(paths.journal, state.journal_length);
    }

    void start_journal() {
        const bool continues = snapshot_id_ != 0;
        const std::uint64_t snapshot = continues ? snapshot_id_ : snapshot_id_of(files_.paths);
        const std::string bytes = encode_header({new_file_id(), snapshot, continues}) + pending_;
        files_.replace_journal(bytes);
        // tutti already ignores the overwritten file, but other readers of HDF5 would not.
        if (!continues) remove_if_present(files_.paths.snapshot);
        journal_.emplace(files_.paths.journal, bytes.size());
    }

    OutputFiles files_;
    Results results_;
    std::uint64_t snapshot_id_ = 0;  ///< The HDF5 file that holds the start of these results; 0 for none.
    std::optional<JournalWriter> journal_;
    std::string pending_;
    bool keep_old_files_ = false;
    bool has_older_journal_ =
        false;             ///< One of an earlier format version, which `journal_` does not hold open.
    bool failed_ = false;  ///< The caller has been told that the last write failed.
};

class MemoryStore final : public Store {
public:
    const Results& results() const override { return results_; }
    Results take_results() override { return std::move(results_); }
    void append(Record record) override { results_.apply(std::move(record)); }
    void flush() override {}
    void snapshot() override {}

private:
    Results results_;
};

}  // namespace

std::unique_ptr<Store> open_store(const std::string& path, bool overwrite) {
    return std::make_unique<FileStore>(path, overwrite);
}

std::unique_ptr<Store> memory_store() { return std::make_unique<MemoryStore>(); }

void save_results(const std::string& path, const Results& results, bool overwrite) {
    validate(results);
    const OutputFiles files(path);
    if (!overwrite) refuse_existing_results(path);
    files.replace_snapshot(results);
    remove_if_present(files.paths.journal);
}

bool results_exist(const std::string& path) {
    const ResultPaths paths(path);
    return is_present(paths.journal) || is_present(paths.snapshot);
}

void refuse_existing_results(const std::string& path) {
    if (results_exist(path)) fail_at({path}, "these results exist; --overwrite replaces them");
}

bool has_writer(const std::string& path) { return WriterLock::is_held(ResultPaths(path)); }

}  // namespace tutti::detail
