#include "backends/cuda/cubin.h"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace tutti::detail::cuda {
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

template <class Record>
Record Cubin::record_at(std::size_t offset) const {
    Record record{};
    if (image_.substr(offset).size() < sizeof record) throw std::out_of_range("the cubin is cut short");
    std::memcpy(&record, image_.data() + offset, sizeof record);
    return record;
}

Cubin::Cubin(std::string_view image) : image_(image) {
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

std::string Cubin::text_at(std::size_t table, std::size_t offset) const {
    const std::string_view rest = image_.substr(sections_.at(table).sh_offset + offset);
    return std::string(rest.substr(0, rest.find('\0')));
}

std::map<std::string, Cubin::Symbol> Cubin::variables() const {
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

const Elf64_Shdr* Cubin::section(std::string_view name) const {
    for (const Elf64_Shdr& header : sections_) {
        if (text_at(section_names_, header.sh_name) == name) return &header;
    }
    return nullptr;
}

std::vector<std::uint32_t> Cubin::words_of(const Symbol& symbol) const {
    const std::size_t start = sections_.at(symbol.entry.st_shndx).sh_offset + symbol.entry.st_value;
    std::vector<std::uint32_t> words;
    for (std::size_t at = 0; at < symbol.entry.st_size; at += sizeof(std::uint32_t))
        words.push_back(record_at<std::uint32_t>(start + at));
    return words;
}

std::uint32_t Cubin::attribute(std::uint8_t code, std::string_view function) const {
    struct Head {
        std::uint8_t format;
        std::uint8_t code;
        std::uint16_t size;
    };
    struct Body {
        std::uint32_t symbol;
        std::uint32_t value;
    };
    constexpr std::uint8_t has_body = 4;
    const Elf64_Shdr* info = section(".nv.info");
    for (std::size_t at = 0; info != nullptr && at < info->sh_size;) {
        const auto head = record_at<Head>(info->sh_offset + at);
        at += sizeof head;
        if (head.format != has_body) continue;
        if (head.code == code && head.size == sizeof(Body)) {
            const auto body = record_at<Body>(info->sh_offset + at);
            if (symbols_.at(body.symbol).name == function) return body.value;
        }
        at += head.size;
    }
    return 0;
}

}  // namespace tutti::detail::cuda
