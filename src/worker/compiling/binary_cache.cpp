#include "worker/compiling/binary_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <utility>

#include "core/files.h"
#include "core/hash.h"
#include "worker/compiling/compile_messages.h"

namespace tutti::detail {
namespace {

constexpr std::size_t cache_block = 4096;
/// It enters each checksum, so that a release with another layout of Binary takes old entries for damaged.
constexpr std::string_view cache_format = "1";

std::string_view environment_text(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? "" : text;
}

std::uint32_t cache_megabytes() {
    const std::string_view text = environment_text("TUTTI_CACHE_MB");
    std::uint32_t megabytes = 2048;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
    if (!text.empty() && (error != std::errc() || end != text.data() + text.size())) {
        throw InputError(fmt::format("TUTTI_CACHE_MB takes a whole number of megabytes, not '{}'", text));
    }
    return megabytes;
}

std::string cache_folder() {
    const std::string_view chosen = environment_text("XDG_CACHE_HOME");
    if (!chosen.empty()) return fmt::format("{}/tutti", chosen);
    const std::string_view home = environment_text("HOME");
    return home.empty() ? "" : fmt::format("{}/.cache/tutti", home);
}

std::string entry_checksum(const std::string& key, std::string_view payload) {
    return Hasher().add(cache_format).add(key).add(payload).digest();
}

std::uint64_t blocks_for(std::uint64_t bytes) { return bytes / cache_block + 1; }

}  // namespace

struct BinaryCache::State {
    bool is_on() const { return limit > 0 && !folder.empty(); }
    std::string path_of(const std::string& key) const {
        return fmt::format("{}/binaries/{}", folder, hash_of(key));
    }

    void write(const std::string& key, const std::string& entry) {
        // The entries are code that later runs load, so they are for this user alone.
        if (std::filesystem::create_directories(folder + "/binaries")) {
            std::filesystem::permissions(folder + "/binaries", std::filesystem::perms::owner_all);
        }
        write_file(path_of(key), entry);
        account_for(blocks_for(entry.size()));
    }

    /// All jobs append one byte for each block they store, so the ledger's size tells when to trim, with no
    /// scan.
    void account_for(std::uint64_t blocks) {
        const std::lock_guard lock(ledger_mutex);
        const std::string path = folder + "/ledger";
        const FileDescriptor ledger(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
        if (!ledger) fail_with_errno("cannot write " + path);
        write_all(ledger.get(), std::string(blocks, '\0'), path);
        const auto counted = static_cast<std::uint64_t>(::lseek(ledger.get(), 0, SEEK_END));
        const bool is_new = counted == blocks;
        if (counted <= limit && !is_new) return;
        if (::ftruncate(ledger.get(), static_cast<off_t>(trim())) != 0)
            fail_with_errno("cannot write " + path);
    }

    /// Removes the entries that were used longest ago, and returns the blocks that remain.
    std::uint64_t trim() const {
        std::vector<std::tuple<std::int64_t, std::int64_t, std::uint64_t, std::string>> entries;
        std::uint64_t total = 0;
        for (const auto& file : std::filesystem::directory_iterator(folder + "/binaries")) {
            struct stat facts {};
            if (::stat(file.path().c_str(), &facts) != 0) continue;
            entries.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, blocks_for(facts.st_size),
                                 file.path());
            total += blocks_for(facts.st_size);
        }
        std::ranges::sort(entries);
        for (const auto& [seconds, nanoseconds, blocks, path] : entries) {
            if (total <= limit - limit / 5) break;
            ::unlink(path.c_str());
            total -= blocks;
        }
        return total;
    }

    const std::uint64_t limit;  ///< In blocks.
    const std::string folder;
    std::mutex ledger_mutex;
    std::mutex failure_mutex;
    std::string write_failure;
    bool has_warned = false;
};

BinaryCache::BinaryCache() : BinaryCache(cache_folder(), cache_megabytes()) {}
BinaryCache::BinaryCache(std::string folder, std::uint32_t megabytes)
    : state_(new State{(std::uint64_t{megabytes} << 20) / cache_block, std::move(folder)}) {}
BinaryCache::~BinaryCache() = default;

std::optional<Binary> BinaryCache::find(const std::string& key) const {
    const std::string path = state_->path_of(key);
    if (!state_->is_on() || ::access(path.c_str(), F_OK) != 0) return std::nullopt;
    std::string entry;
    try {
        entry = read_file(path, state_->limit * cache_block);
    } catch (const InputError&) {
        entry.clear();
    }
    const std::size_t checksum_size = hash_of("").size();
    std::string payload = entry.substr(std::min(checksum_size, entry.size()));
    if (!entry.starts_with(entry_checksum(key, payload))) {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
        return std::nullopt;
    }
    ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    Binary binary = binary_from(std::move(payload));
    binary.compile_ms = 0;
    return binary;
}

void BinaryCache::store(const std::string& key, const Binary& binary) {
    if (!state_->is_on() || !binary.reusable || binary.status == Status::compile_timeout) return;
    const std::string payload = bytes_of(binary);
    try {
        state_->write(key, entry_checksum(key, payload) + payload);
    } catch (const std::system_error& error) {
        const std::lock_guard lock(state_->failure_mutex);
        state_->write_failure = error.what();
    }
}

void BinaryCache::warn_if_unwritable() {
    std::unique_lock lock(state_->failure_mutex);
    if (state_->write_failure.empty() || std::exchange(state_->has_warned, true)) return;
    const std::string message = "binaries are not being cached: " + state_->write_failure;
    lock.unlock();
    warn(message);
}

}  // namespace tutti::detail
