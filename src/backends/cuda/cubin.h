#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail::cuda {

/// The sections and symbols of a cubin, which is an ELF file. Throws std::out_of_range if it is cut short.
class Cubin {
public:
    struct Symbol {
        std::string name;
        Elf64_Sym entry;
    };

    /// The image outlives this object.
    explicit Cubin(std::string_view image);

    const std::vector<Symbol>& symbols() const { return symbols_; }
    /// By symbol, and also by the name in the source, such as ns::table.
    std::map<std::string, Symbol> variables() const;
    /// Null if there is none.
    const Elf64_Shdr* section(std::string_view name) const;
    /// A variable's initial value.
    std::vector<std::uint32_t> words_of(const Symbol& symbol) const;
    /// The number that .nv.info holds for a function under this attribute; 0 if there is none.
    std::uint32_t attribute(std::uint8_t code, std::string_view function) const;

private:
    template <class Record>
    Record record_at(std::size_t offset) const;
    std::string text_at(std::size_t table, std::size_t offset) const;

    std::string_view image_;
    std::size_t section_names_ = 0;
    std::vector<Elf64_Shdr> sections_;
    std::vector<Symbol> symbols_;
};

}  // namespace tutti::detail::cuda
