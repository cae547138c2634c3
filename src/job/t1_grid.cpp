#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "job/sections.h"
#include "job/t1_reader.h"

namespace tutti::detail {
namespace {

using Axes = std::vector<Expression>;

constexpr std::array t1_axis_names{"X", "Y", "Z"};

/// Blocks on an axis = size / divisor, rounded up.
struct Grid {
    Axes size;
    Axes divisors;
    Axes block;
};

Expression t1_expression(const T1Reader& reader, Node node) {
    node.value = reader.expression(node);
    return node.expression();
}

std::string as_factor(const Expression& expression) {
    return is_identifier("_" + expression.text) ? expression.text : "(" + expression.text + ")";
}

Axes xyz_of(T1Reader& reader, const Node& table) {
    reader.at(table, {"X"});
    Axes axes;
    for (const char* name : t1_axis_names) {
        const Node* axis = reader.find(table, {name});
        axes.push_back(axis != nullptr ? t1_expression(reader, *axis) : Expression{"1", table.origin});
    }
    return axes;
}

/// GlobalSize and LocalSize, as KTT reads them.
Grid grid_of_sizes(T1Reader& reader, const Node& specification, const T1Dialect& dialect) {
    const Node& global = reader.at(specification, {"GlobalSize", "GridSize"});
    Grid grid{.size = xyz_of(reader, global)};
    grid.block = xyz_of(reader, reader.at(specification, {"LocalSize", "BlockSize"}));
    const Node* type = reader.find(specification, {"GlobalSizeType"});
    const bool counts_blocks = type != nullptr ? T1Reader::choice(*type, {"OpenCL", "CUDA", "Vulkan"}) != 0
                                               : dialect.global_size_counts_blocks;
    grid.divisors = counts_blocks ? Axes(3, {"1", global.origin}) : grid.block;
    return grid;
}

/// A number becomes a constant, so that results and converted jobs can name it.
Axes read_problem_size(T1Reader& reader, const Node& node) {
    Axes axes = node.expressions();
    if (axes.empty() || axes.size() > 3) node.fail("'ProblemSize' must have 1 to 3 axes");
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const std::string name = "problem_size_" + lower_case(t1_axis_names.at(axis));
        const Node& element = *node.elements()[axis];
        if (element.holds<std::int64_t>() && !lists_name(names_of(reader.parameters), name)) {
            reader.constants.emplace_back(name, element.value);
            axes[axis].text = name;
        }
        reader.problem_size.push_back(as_factor(axes[axis]));
    }
    axes.resize(3, {"1", node.origin});
    return axes;
}

/// ProblemSize and GridDiv, as Kernel Tuner reads them.
Grid grid_of_problem(T1Reader& reader, const Node& specification, const Node& problem_size) {
    Grid grid{.size = read_problem_size(reader, problem_size)};
    const Node* local = reader.find(specification, {"LocalSize"});
    grid.block = local != nullptr ? xyz_of(reader, *local) : Axes(3, {"1", problem_size.origin});
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::string name = "block_size_" + lower_case(t1_axis_names.at(axis));
        if (lists_name(names_of(reader.parameters), name)) grid.block[axis].text = name;
        const Node* divisors = reader.find(specification, {std::string("GridDiv") + t1_axis_names.at(axis)});
        grid.divisors.push_back(grid.block[axis]);
        if (divisors == nullptr || divisors->elements().empty()) continue;
        std::vector<std::string> factors;
        for (const Node* factor : divisors->elements())
            factors.push_back(as_factor(t1_expression(reader, *factor)));
        grid.divisors.back() = {join(factors, " * "), divisors->origin};
    }
    return grid;
}

/// "256 x 4 x 1 blocks of 16 x 16 x 1"
std::string launch_text(const Grid& grid, const Scope& scope) {
    std::vector<std::string> counts;
    std::vector<std::string> block;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::string count =
            fmt::format("-(-{} // {})", as_factor(grid.size[axis]), as_factor(grid.divisors[axis]));
        counts.push_back(std::to_string(evaluate_integer({count, grid.size[axis].origin}, scope)));
        block.push_back(std::to_string(evaluate_integer(grid.block[axis], scope)));
    }
    return fmt::format("{} blocks of {}", join(counts, " x "), join(block, " x "));
}

/// How the grids differ on the first of some drawn configurations; empty if they never do.
std::string grid_difference(const T1Reader& reader, const Grid& used, const Grid& other) {
    std::mt19937 random(1);
    for (int attempt = 0; attempt < 200; ++attempt) {
        NamedValues configuration;
        for (const auto& [name, values] : reader.parameters) {
            if (!values.empty()) configuration.emplace_back(name, values[random() % values.size()]);
        }
        if (!reader.is_valid(configuration)) continue;
        const Scope scope = Scope().add(configuration).add(reader.constants);
        const std::string ours = launch_text(used, scope);
        const std::string theirs = launch_text(other, scope);
        if (ours != theirs)
            return fmt::format("one configuration gets {} from the first, and {} from the second", ours,
                               theirs);
    }
    return "";
}

void warn_if_grids_disagree(T1Reader& reader, const Node& specification, const T1Dialect& dialect,
                            const Grid& used) {
    const Node* global = reader.find(specification, {"GlobalSize"});
    if (global == nullptr) return;
    std::string difference;
    try {
        difference = grid_difference(reader, used, grid_of_sizes(reader, specification, dialect));
    } catch (const InputError& error) {
        difference = error.what();
    }
    if (difference.empty()) return;
    reader.warn_at(
        *global,
        "ProblemSize and GridDiv, which are used, disagree with GlobalSize and LocalSize: " + difference);
}

void add_axes(Node& kernel, const std::string& key, const Axes& axes, std::size_t count) {
    Node& list = kernel.add(Node::Kind::list, key, axes.front().origin);
    for (std::size_t axis = 0; axis < count; ++axis) list.add("", axes[axis].text, axes[axis].origin);
}

}  // namespace

void translate_grid(T1Reader& reader, const Node& specification, const T1Dialect& dialect, Node& kernel) {
    const Node* problem_size = reader.find(specification, {"ProblemSize"});
    const Grid grid = problem_size != nullptr ? grid_of_problem(reader, specification, *problem_size)
                                              : grid_of_sizes(reader, specification, dialect);
    if (problem_size != nullptr) warn_if_grids_disagree(reader, specification, dialect, grid);
    std::size_t count = 3;
    while (count > 1 && grid.size[count - 1].text == "1" && grid.block[count - 1].text == "1") --count;
    add_axes(kernel, "problem_size", grid.size, count);
    add_axes(kernel, "block", grid.block, count);
    add_axes(kernel, "grid_div", grid.divisors, count);
}

}  // namespace tutti::detail
