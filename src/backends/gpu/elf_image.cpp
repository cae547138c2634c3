#include "backends/gpu/elf_image.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace tutti::detail::gpu {
namespace {

std::string name_in_source(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    std::string name = demangled ? demangled.get() : symbol;
    // A variable with internal linkage may lie in a namespace of the compiler's own.
    if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") + 2);
    constexpr std::string_view unnamed = "(anonymous namespace)::";
    for (std::size_t at = name.find(unnamed); at != std::string::npos; at = name.find(unnamed))
        name.erase(at, unnamed.size());
    return name;
}

}  // namespace

std::string_view ElfImage::bytes_at(std::size_t offset, std::size_t size) const {
    if (image_.substr(offset).size() < size) throw std::out_of_range("the binary is cut short");
    return image_.substr(offset, size);
}

ElfImage::ElfImage(std::string_view image) : image_(image) {
    const auto header = record_at<Elf64_Ehdr>(0);
    section_names_ = header.e_shstrndx;
    for (std::size_t k = 0; k < header.e_shnum; ++k)
        sections_.push_back(record_at<Elf64_Shdr>(header.e_shoff + k * header.e_shentsize));
    const Elf64_Shdr* table = section(".symtab");
    for (std::size_t at = 0; table != nullptr && at < table->sh_size; at += sizeof(Elf64_Sym)) {
        const auto entry = record_at<Elf64_Sym>(table->sh_offset + at);
        symbols_.push_back({text_at(table->sh_link, entry.st_name), entry});
    }
}

std::string ElfImage::text_at(std::size_t table, std::size_t offset) const {
    const std::string_view rest = image_.substr(sections_.at(table).sh_offset + offset);
    return std::string(rest.substr(0, rest.find('\0')));
}

std::map<std::string, ElfImage::Symbol> ElfImage::variables() const {
    std::map<std::string, Symbol> variables;
    for (const Symbol& symbol : symbols_) {
        if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC || symbol.entry.st_size == 0 ||
            symbol.name.starts_with('.'))
            continue;
        variables[symbol.name] = symbol;
        variables.try_emplace(name_in_source(symbol.name), symbol);
    }
    return variables;
}

const Elf64_Shdr* ElfImage::section(std::string_view name) const {
    for (const Elf64_Shdr& header : sections_) {
        if (text_at(section_names_, header.sh_name) == name) return &header;
    }
    return nullptr;
}

std::vector<std::uint32_t> ElfImage::words_of(const Symbol& symbol) const {
    // In a cubin, every section has the address 0.
    const Elf64_Shdr& home = sections_.at(symbol.entry.st_shndx);
    const std::size_t start = home.sh_offset + symbol.entry.st_value - home.sh_addr;
    std::vector<std::uint32_t> words;
    for (std::size_t at = 0; at < symbol.entry.st_size; at += sizeof(std::uint32_t))
        words.push_back(record_at<std::uint32_t>(start + at));
    return words;
}

}  // namespace tutti::detail::gpu
