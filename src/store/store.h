#pragma once

#include <memory>
#include <string>

#include "store/results.h"

namespace tutti::detail {

/// The one writer of a set of results. A failed write throws, and keeps what was stored.
/// It serves one thread at a time; the functions below may be called from any number at once.
class Store {
public:
    virtual ~Store() = default;

    /// What was there at the start, and every record appended since.
    virtual const Results& results() const = 0;
    virtual void append(Record record) = 0;
    /// Makes appended records outlive this process now, and a power cut within about a second. Cheap.
    virtual void flush() = 0;
    /// Writes the HDF5 file, complete on its own, and removes the journal. Appending may go on.
    virtual void snapshot() = 0;
    /// Hands the results over without a copy. The store is then good only for destroying.
    virtual Results take_results() = 0;
};

/// Resumes from `path` and its journal. Throws InputError if they are damaged or have another writer.
/// With `overwrite` it starts empty, but leaves the old files alone until the first append.
std::unique_ptr<Store> open_store(const std::string& path, bool overwrite);
/// A store that writes no file.
std::unique_ptr<Store> memory_store();

/// Reads a finished, running or killed job, and changes nothing on disk.
Results load_results(const std::string& path);
/// Writes a whole new results file. Refuses to replace one unless `overwrite` is set.
void save_results(const std::string& path, const Results& results, bool overwrite);
/// Whether `path` or its journal exists.
bool results_exist(const std::string& path);
/// Throws an InputError that mentions --overwrite if they exist.
void refuse_existing_results(const std::string& path);
/// What is still whole in damaged results. It warns of what it leaves out, and changes nothing on disk.
Results recover_results(const std::string& path);
/// Whether a job is writing these results now.
bool has_writer(const std::string& path);

}  // namespace tutti::detail
