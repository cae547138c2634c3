#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "program/program.h"

namespace tutti::detail {

/// Something that a compiler or linker read and that a program's key does not cover. It is kept as the search
/// that found it, so that a later run can repeat the search and see what the compiler would read then.
struct CompilerInput {
    enum class Kind : char {
        own = 'o',       ///< A change makes binaries and results stale.
        standard = 's',  ///< The system's, and the job names it. Results outlive an update, but not a rival.
        internal = 'i',  ///< The system's, and only binaries go stale with it.
    };
    Kind kind = Kind::own;
    /// Tried in each place in turn, as libx.so and libx.a are. With no place, the name of a variable.
    std::vector<std::string> names;
    /// Folders, and variables such as $CPATH that list some. A system file's own folder is the last.
    std::vector<std::string> places;

    /// As Binary::inputs holds it.
    std::string text() const;
    static CompilerInput from_text(const std::string& text);
    /// The file that the search leads to now; empty if there is none.
    std::string find() const;
};

/// The folders that one of CompilerInput::places stands for now.
std::vector<std::string> folders_of(const std::string& place);
bool is_same_file(const std::string& one, const std::string& other);

/// Hashes inputs, and reads each file once unless it changes. Safe to call from any thread.
class InputHashes {
public:
    /// Fills in the hashes of a compile that began at this Unix time. If a file has changed since then, the
    /// binary is not reusable.
    void fill_in(Binary& binary, double began);
    /// Whether the binary's inputs are as this object last saw them.
    bool are_unchanged(const Binary& binary);
    /// Of what the search leads to now; empty for nothing.
    std::string hash(const CompilerInput& input);

private:
    struct Seen {
        std::string hash;
        double changed = 0;
    };
    Seen look_at(const CompilerInput& input);
    const Seen& remembered(const std::string& text);

    std::mutex mutex_;
    std::map<std::string, Seen> by_input_;
    std::map<std::string, std::string> by_file_version_;
};

/// What a campaign's record keeps of these inputs.
NamedValues input_notes(const Job& job, const Binary& binary);
bool is_input_note(const std::string& name);
/// The name of the input, such as "libx.a", in a note's value.
std::string noted_input_name(const Value& note);
/// Whether the compiler would still read what the note tells of, wherever it lies now.
bool is_noted_input_current(const Job& job, const Value& note, InputHashes& hashes);

}  // namespace tutti::detail
