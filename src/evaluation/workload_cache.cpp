#include "evaluation/workload_cache.h"

#include <unistd.h>

#include <span>
#include <system_error>

#include "core/files.h"

namespace tutti::detail {
namespace {

bool read_exactly(int descriptor, std::span<char> bytes, off_t& position) {
    while (!bytes.empty()) {
        const ssize_t count = ::pread(descriptor, bytes.data(), bytes.size(), position);
        if (count <= 0) return false;
        position += count;
        bytes = bytes.subspan(count);
    }
    return true;
}

void clear_file(int descriptor) {
    if (::ftruncate(descriptor, 0) != 0 || ::lseek(descriptor, 0, SEEK_SET) != 0)
        fail_with_errno("cannot clear the copy of the inputs");
}

void write_workload(int descriptor, const std::string& key, const ArgumentBytes& initial,
                    const ArgumentBytes& expected) {
    const std::string name = "the copy of the inputs";
    write_all(descriptor, key, name);
    for (const ArgumentBytes* arrays : {&initial, &expected}) {
        for (const std::string& bytes : *arrays) {
            const std::uint64_t size = bytes.size();
            write_all(descriptor, {reinterpret_cast<const char*>(&size), sizeof size}, name);
            write_all(descriptor, bytes, name);
        }
    }
}

}  // namespace

void WorkloadCache::put(const std::string& key, const ArgumentBytes& initial,
                        const ArgumentBytes& expected) const {
    clear_file(descriptor_);
    try {
        write_workload(descriptor_, key, initial, expected);
    } catch (const std::system_error&) {
        clear_file(descriptor_);
    }
}

std::optional<WorkloadData> WorkloadCache::find(const std::string& key, std::size_t arguments) const {
    off_t position = 0;
    std::string stored_key(key.size(), '\0');
    if (!read_exactly(descriptor_, stored_key, position) || stored_key != key) return std::nullopt;
    WorkloadData data{ArgumentBytes(arguments), ArgumentBytes(arguments)};
    for (ArgumentBytes* arrays : {&data.initial, &data.expected}) {
        for (std::string& bytes : *arrays) {
            std::uint64_t size = 0;
            if (!read_exactly(descriptor_, {reinterpret_cast<char*>(&size), sizeof size}, position))
                return std::nullopt;
            bytes.resize(size);
            if (!read_exactly(descriptor_, bytes, position)) return std::nullopt;
        }
    }
    return data;
}

}  // namespace tutti::detail
