#include "job/passed_arguments.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail {
namespace {

constexpr std::size_t most_tensor_axes = 5;

std::vector<Expression> read_map_axes(const Node& map, const char* key, std::size_t wanted) {
    const Node* node = map.find(key);
    if (node == nullptr) return {};
    std::vector<Expression> axes = node->expressions();
    if (axes.size() != wanted)
        node->fail(fmt::format("'{}' has {} axes, but this tensor map needs {}", key, axes.size(), wanted));
    return axes;
}

Expression read_map_bytes(const Node& map, const char* key) {
    const Node* node = map.find(key);
    return node != nullptr ? node->expression() : Expression{};
}

/// Adds the map and its array to the stage.
void pass_tensor_map(const Node& table, const Job& job, Stage& stage) {
    table.allow_only({"of", "size", "strides", "box", "steps", "swizzle", "l2_promotion", "border"});
    const bool is_named_as_array = std::ranges::count(job.arguments, table.key, &Argument::name) > 0;
    const Node own_name{.kind = Node::Kind::scalar, .origin = table.origin, .value = table.key};
    const Node& of = is_named_as_array && table.find("of") == nullptr ? own_name : table.at("of");
    const std::uint32_t position = argument_position(of, job);
    const Argument& array = job.arguments[position];
    if (array.is_scalar() || array.memory != Memory::global)
        of.fail(fmt::format("a tensor map needs an array in global memory, and '{}' is not one", array.name));

    const Node* view = table.find("size");
    TensorMap map{.slot = static_cast<std::uint32_t>(stage.arguments.size()),
                  .size = view != nullptr ? view->expressions() : array.shape};
    const std::size_t axes = map.size.size();
    if (axes == 0 || axes > most_tensor_axes)
        table.fail(fmt::format("a tensor map has 1 to {} axes", most_tensor_axes));
    table.at("box");
    map.box = read_map_axes(table, "box", axes);
    map.strides = read_map_axes(table, "strides", axes - 1);
    map.steps = read_map_axes(table, "steps", axes);
    map.swizzle = read_map_bytes(table, "swizzle");
    map.l2_promotion = read_map_bytes(table, "l2_promotion");
    if (const Node* border = table.find("border")) map.pads_with_nan = border->choice({"zero", "nan"}) == 1;
    stage.tensor_maps.push_back(std::move(map));
    stage.arguments.push_back(position);
}

}  // namespace

std::uint32_t argument_position(const Node& name, const Job& job, std::vector<std::string> others) {
    const auto found = std::ranges::find(job.arguments, name.text(), &Argument::name);
    if (found != job.arguments.end()) return found - job.arguments.begin();
    for (const Argument& argument : job.arguments) others.push_back(argument.name);
    name.fail(fmt::format("unknown argument '{}'{}", name.text(), suggest(name.text(), others)));
}

void read_passed_arguments(const Node* names, const Node* maps, const Job& job, Stage& stage) {
    Node all{.kind = Node::Kind::list};
    for (const Argument& argument : job.arguments) {
        if (argument.is_passed) all.add("", argument.name, argument.origin);
    }
    std::vector<std::string> map_names;
    if (maps != nullptr) {
        for (const Node& map : maps->entries()) map_names.push_back(map.key);
    }
    stage.arguments.clear();
    stage.tensor_maps.clear();
    for (const Node* name : (names != nullptr ? *names : all).elements()) {
        if (const Node* map = maps != nullptr ? maps->find(name->text()) : nullptr) {
            pass_tensor_map(*map, job, stage);
        } else {
            stage.arguments.push_back(argument_position(*name, job, map_names));
        }
    }
}

void refuse_unused_tensor_maps(const Node& maps, const std::vector<const Node*>& lists, const Job& job) {
    for (const Node& map : maps.entries()) {
        const auto names_it = [&](const Node* list) {
            if (list == nullptr) return std::ranges::count(job.arguments, map.key, &Argument::name) > 0;
            return std::ranges::count(list->elements(), map.key, &Node::text) > 0;
        };
        if (std::ranges::none_of(lists, names_it))
            map.fail(fmt::format("the tensor map '{}' is not passed: name it in 'arguments'", map.key));
    }
}

}  // namespace tutti::detail
