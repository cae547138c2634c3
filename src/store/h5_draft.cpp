#include "store/h5_draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace tutti::detail::h5 {
namespace {

std::string element_text(Element element) {
    return fmt::format("{} {}", static_cast<int>(element.kind), element.size);
}

}  // namespace

std::shared_ptr<Sink> Draft::create(const std::string& name) {
    return children_.emplace_back(Child{.name = name, .group = std::make_shared<Draft>()}).group;
}

Draft::Content& Draft::add_column(const std::string& name) {
    return children_.emplace_back(Child{name}).column;
}

void Draft::write_attribute(const std::string& name, Element element, const void* value) {
    const std::string bytes(static_cast<const char*>(value), element.size);
    attributes_.hasher.add(name).add(element_text(element)).add(bytes);
    attributes_.steps.emplace_back([=](Sink& group) { group.write_attribute(name, element, bytes.data()); });
}

void Draft::write_text(const std::string& name, std::string_view text, const std::string& owner) {
    const auto column = std::ranges::find(children_, owner, &Child::name);
    if (owner != "." && column == children_.end()) throw std::logic_error("there is no column " + owner);
    Content& content = owner == "." ? attributes_ : column->column;
    content.hasher.add(name).add("text").add(text);
    content.steps.emplace_back(
        [name, kept = std::string(text), owner](Sink& group) { group.write_text(name, kept, owner); });
}

void Draft::write_column(const std::string& name, Element element, std::size_t rows, const SlabAction& fill) {
    // Allocated bytes are aligned for any element, which a short string's are not.
    std::vector<char> bytes(rows * element.size);
    if (rows > 0) fill({0, rows, bytes.data()});
    Content& column = add_column(name);
    column.hasher.add(element_text(element)).add({bytes.data(), bytes.size()});
    column.steps.emplace_back([name, element, rows, kept = std::move(bytes)](Sink& group) {
        group.write_column(name, element, rows, [&](const Slab& slab) {
            std::copy_n(&kept[slab.first * element.size], slab.count * element.size,
                        static_cast<char*>(slab.data));
        });
    });
}

void Draft::write_texts(const std::string& name, std::size_t rows, const TextAt& text_at, bool repetitive) {
    Content& column = add_column(name);
    column.hasher.add(fmt::format("{} texts", rows));
    std::vector<std::string> texts(rows);
    for (std::size_t k = 0; k < rows; ++k) {
        texts[k] = text_at(k);
        column.hasher.add(texts[k]);
    }
    column.steps.emplace_back([name, repetitive, kept = std::move(texts)](Sink& group) {
        group.write_texts(
            name, kept.size(), [&](std::size_t k) { return kept[k]; }, repetitive);
    });
}

std::string Draft::Child::digest() const {
    if (!group) return column.hasher.digest();
    Hasher hasher;
    hasher.add("group").add(group->attributes_.hasher.digest());
    for (const Child& child : group->children_) hasher.add(child.name).add(child.digest());
    return hasher.digest();
}

void Draft::write_into(FileSink& group, const std::string& path, Written& written) const {
    for (const auto& step : attributes_.steps) step(group);
    for (const Child& child : children_) {
        const std::string child_path = path + "/" + child.name;
        const auto [equal, is_new] = written.try_emplace(child.digest(), Original{child_path});
        if (!is_new) {
            std::unique_ptr<Handle>& object = equal->second.object;
            if (!object) object = std::make_unique<Handle>(group.find(equal->second.path));
            group.link(child.name, *object);
        } else if (child.group) {
            FileSink inner = group.create_group(child.name, child.group->child_count());
            child.group->write_into(inner, child_path, written);
        } else {
            for (const auto& step : child.column.steps) step(group);
        }
    }
}

}  // namespace tutti::detail::h5
