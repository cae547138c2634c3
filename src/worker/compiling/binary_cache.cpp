#include "worker/compiling/binary_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <mutex>
#include <random>
#include <utility>

#include "core/files.h"
#include "core/hash.h"
#include "worker/compiling/compile_messages.h"

namespace tutti::detail {
namespace {

constexpr std::size_t cache_block = 4096;
/// It enters each checksum, so that a release with another layout of Binary takes old entries for damaged.
constexpr std::string_view cache_format = "3";

std::string_view environment_text(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? "" : text;
}

std::uint32_t cache_setting(const char* name, std::string_view unit, std::uint32_t usual) {
    const std::string_view text = environment_text(name);
    std::uint32_t number = usual;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (!text.empty() && (error != std::errc() || end != text.data() + text.size())) {
        throw InputError(fmt::format("{} takes a whole number of {}, not '{}'", name, unit, text));
    }
    return number;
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

bool is_over_an_hour_old(const struct stat& facts) { return std::time(nullptr) - facts.st_mtime > 3600; }

}  // namespace

struct BinaryCache::State {
    bool is_on() const { return limit > 0 && most_files > 0 && !folder.empty(); }
    std::string path_of(const std::string& key) const {
        return fmt::format("{}/binaries/{}", folder, hash_of(key));
    }

    void write(const std::string& key, const std::string& entry) {
        // The entries are code that later runs load, so they are for this user alone.
        if (std::filesystem::create_directories(folder + "/binaries")) {
            std::filesystem::permissions(folder + "/binaries", std::filesystem::perms::owner_all);
        }
        write_file(path_of(key), entry);
        if (is_due_for_trimming(blocks_for(entry.size()))) trim();
    }

    /// By chance, so that ranks and jobs share no counter, which NFS would garble. However many write, the
    /// folder is scanned about once while a twentieth of the cache is filled, and trimming leaves a fifth
    /// free.
    bool is_due_for_trimming(std::uint64_t blocks) const {
        constexpr double scans_per_filling = 20;
        const double share =
            std::max(static_cast<double>(blocks) / static_cast<double>(limit), 1.0 / most_files);
        std::random_device entropy;
        return std::bernoulli_distribution(std::min(1.0, scans_per_filling * share))(entropy);
    }

    /// Removes the entries that were used longest ago.
    void trim() {
        const std::lock_guard lock(trim_mutex);
        std::vector<std::tuple<std::int64_t, std::int64_t, std::uint64_t, std::string>> entries;
        std::uint64_t total = 0;
        for (const auto& file : std::filesystem::directory_iterator(folder + "/binaries")) {
            struct stat facts {};
            if (::stat(file.path().c_str(), &facts) != 0) continue;
            // Another writer is about to rename it.
            if (file.path().extension() == ".partial" && !is_over_an_hour_old(facts)) continue;
            entries.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, blocks_for(facts.st_size),
                                 file.path());
            total += blocks_for(facts.st_size);
        }
        std::ranges::sort(entries);
        std::size_t files = entries.size();
        for (const auto& [seconds, nanoseconds, blocks, path] : entries) {
            if (total <= limit - limit / 5 && files <= most_files - most_files / 5) break;
            ::unlink(path.c_str());
            total -= blocks;
            --files;
        }
    }

    const std::uint64_t limit;  ///< In blocks.
    const std::uint32_t most_files;
    const std::string folder;
    InputHashes input_hashes;
    std::atomic<bool> is_writable = true;
    std::mutex trim_mutex;
    std::mutex failure_mutex;
    std::string write_failure;
    bool has_warned = false;
};

BinaryCache::BinaryCache()
    : BinaryCache(cache_folder(), cache_setting("TUTTI_CACHE_MB", "megabytes", 2048),
                  cache_setting("TUTTI_CACHE_FILES", "files", usual_most_files)) {}
BinaryCache::BinaryCache(std::string folder, std::uint32_t megabytes, std::uint32_t most_files)
    : state_(new State{(std::uint64_t{megabytes} << 20) / cache_block, most_files, std::move(folder)}) {}
BinaryCache::~BinaryCache() = default;

std::optional<Binary> BinaryCache::find(const std::string& key) const {
    const std::string path = state_->path_of(key);
    struct stat facts {};
    if (!state_->is_on() || ::stat(path.c_str(), &facts) != 0) return std::nullopt;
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
    Binary binary = binary_from(std::move(payload));
    if (!state_->input_hashes.are_unchanged(binary)) return std::nullopt;
    // Hundreds of ranks may read the same entry, and each mark is a write to the file server.
    if (is_over_an_hour_old(facts)) ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    binary.compile_ms = 0;
    return binary;
}

void BinaryCache::store(const std::string& key, const Binary& binary) {
    if (!state_->is_on() || !state_->is_writable || !binary.reusable ||
        binary.status == Status::compile_timeout)
        return;
    const std::string payload = bytes_of(binary);
    try {
        state_->write(key, entry_checksum(key, payload) + payload);
    } catch (const std::system_error& error) {
        state_->is_writable = false;
        const std::lock_guard lock(state_->failure_mutex);
        state_->write_failure = error.what();
    }
}

InputHashes& BinaryCache::input_hashes() { return state_->input_hashes; }

void BinaryCache::warn_if_unwritable() {
    std::unique_lock lock(state_->failure_mutex);
    if (state_->write_failure.empty() || std::exchange(state_->has_warned, true)) return;
    const std::string message = "binaries are not being cached: " + state_->write_failure;
    lock.unlock();
    warn(message);
}

}  // namespace tutti::detail
