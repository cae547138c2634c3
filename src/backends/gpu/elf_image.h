#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail::gpu {

/// The sections and symbols of a cubin or an AMD code object. Throws std::out_of_range if it is cut short.
class ElfImage {
public:
    struct Symbol {
        std::string name;
        Elf64_Sym entry;
    };

    /// The image outlives this object.
    explicit ElfImage(std::string_view image);

    const std::vector<Symbol>& symbols() const { return symbols_; }
    /// By symbol, and also by the name in the source, such as ns::table.
    std::map<std::string, Symbol> variables() const;
    /// Null if there is none.
    const Elf64_Shdr* section(std::string_view name) const;
    /// A variable's initial value.
    std::vector<std::uint32_t> words_of(const Symbol& symbol) const;
    template <class Record>
    Record record_at(std::size_t offset) const {
        Record record{};
        std::memcpy(&record, bytes_at(offset, sizeof record).data(), sizeof record);
        return record;
    }
    std::string_view bytes_at(std::size_t offset, std::size_t size) const;

private:
    std::string text_at(std::size_t table, std::size_t offset) const;

    std::string_view image_;
    std::size_t section_names_ = 0;
    std::vector<Elf64_Shdr> sections_;
    std::vector<Symbol> symbols_;
};

}  // namespace tutti::detail::gpu
