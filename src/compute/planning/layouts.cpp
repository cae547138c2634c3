#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compute/planning/plan.h"

namespace tutti::detail::compute {
namespace {

using Count = std::int64_t;
using Counts = std::vector<Count>;

constexpr Count usual_threads = 256;
/// About as many as a large GPU holds at once. Baselines aim for it, since they know no device.
constexpr Count filling_threads = 1 << 18;

Counts powers_of_two(Count first, Count last) {
    Counts values;
    for (Count value = first; value <= last; value *= 2) values.push_back(value);
    return values;
}

/// The first that is large enough, or the last.
Count enough_of(const Counts& values, Count wanted) {
    return *std::lower_bound(values.begin(), values.end() - 1, wanted);
}

Count power_within(Count wanted, Count most) { return enough_of(powers_of_two(1, most), wanted); }

/// Offers one kernel's parameters. Each step picks the baseline's value in view of those before it.
class LayoutOffer {
public:
    LayoutOffer(Plan& plan, Kernel& kernel, const std::string& prefix, Scope problem)
        : plan_(plan),
          kernel_(kernel),
          layout_(kernel.layout),
          pattern_(kernel.pattern),
          prefix_(prefix),
          baseline_(std::move(problem)) {}

    void offer_all() {
        if (pattern_.rows.empty() && pattern_.sweeps.empty()) {
            layout_.threads = "1";
            return;
        }
        // Shuffles need whole warps, which have up to 64 threads.
        layout_.threads = offer("threads", powers_of_two(64, 1024), usual_threads);
        if (pattern_.tilings.size() > 1)
            layout_.order = offer_values("order", {pattern_.tilings[0].name, pattern_.tilings[1].name},
                                         pattern_.tilings[0].name);
        const bool scans = kernel_.definition.kind == Definition::Kind::scan;
        if (!pattern_.varies && (!scans || pattern_.lanes_first)) offer_vectors();
        if (!pattern_.sweeps.empty()) offer_lanes();
        if (pattern_.is_tiled()) offer_tiles();
        if (!pattern_.rows.empty() && !pattern_.varies && !scans) offer_items();
        if (scans) {
            offer_chaining();
        } else if (pattern_.varies) {
            offer_blind_splits();
        } else if (!pattern_.sweeps.empty()) {
            offer_splits();
        }
        if (kernel_.definition.kind == Definition::Kind::scatter) offer_copies();
        if (pattern_.is_product() || pattern_.transposes) offer_staging();
        require("{lanes} * {threads_y} <= {threads}");
        advise_on_block();
    }

private:
    /// The names that rules use.
    std::string spelt_out(std::string_view rule) const {
        const Layout& it = layout_;
        const std::string length =
            pattern_.sweeps.empty() || pattern_.varies ? "1" : size_text(pattern_.sweeps.back());
        const std::string outputs = fmt::format("({} * {} * {})", kernel_.count_x(), it.items_y, it.items_z);
        const std::string span = fmt::format("({} * {})", it.lanes, kernel_.sweep_count());
        return fmt::format(
            fmt::runtime(rule), fmt::arg("threads", it.threads), fmt::arg("lanes", it.lanes),
            fmt::arg("threads_x", kernel_.threads_x()), fmt::arg("threads_y", it.threads_y),
            fmt::arg("vector", it.vector), fmt::arg("items", it.items), fmt::arg("items_y", it.items_y),
            fmt::arg("items_z", it.items_z), fmt::arg("count_x", kernel_.count_x()),
            fmt::arg("unroll", it.unroll), fmt::arg("splits", it.splits), fmt::arg("staged", it.staged),
            fmt::arg("copies", it.copies), fmt::arg("outputs", outputs),
            fmt::arg("work", fmt::format("({} * {})", outputs, kernel_.sweep_count())),
            fmt::arg("span", span), fmt::arg("grid", fmt::format("({} * {})", kernel_.blocks(), it.threads)),
            fmt::arg("rows", size_text(pattern_.rows)), fmt::arg("length", length),
            fmt::arg("X", kernel_.length(&Tiling::x)), fmt::arg("Y", kernel_.length(&Tiling::y)),
            fmt::arg("Z", kernel_.length(&Tiling::z)), fmt::arg("cores", "device.multiprocessors"));
    }

    Count usual(std::string_view amount) const { return evaluate_integer({spelt_out(amount)}, baseline_); }
    void require(std::string_view rule) { plan_.tunable.restrictions.push_back(spelt_out(rule)); }

    void advise(std::string_view rule) {
        const std::string unless = kernel_.condition.empty() ? "" : "not " + kernel_.condition + " or ";
        plan_.tunable.advice.push_back(unless + spelt_out(rule));
    }

    std::string offer_values(const std::string& name, std::vector<Value> values, const Value& usual_value) {
        std::string full = plan_.definitions.fresh_name(prefix_ + name);
        plan_.tunable.parameters.push_back({full, std::move(values)});
        plan_.tunable.baseline.emplace_back(full, usual_value);
        baseline_.values[full] = usual_value;
        // A kernel that does not run has just one configuration.
        const char* quote = std::holds_alternative<std::string>(usual_value) ? "'" : "";
        if (!kernel_.condition.empty())
            plan_.tunable.advice.push_back(
                fmt::format("{0} or {1} == {2}{3}{2}", kernel_.condition, full, quote, to_text(usual_value)));
        return full;
    }

    std::string offer(const std::string& name, const Counts& values, Count wanted) {
        return offer_values(name, {values.begin(), values.end()}, enough_of(values, wanted));
    }

    bool is_large_product() const {
        return pattern_.is_product() && usual("min({X}, {Y}) >= 128 and {rows} >= 2**20") != 0;
    }
    /// Whether each row is read for its folds, and then again for its results.
    bool rereads() const {
        return kernel_.definition.kind == Definition::Kind::plain && !kernel_.definition.swept.empty();
    }

    void offer_vectors() {
        const std::string length = pattern_.lanes_first  ? size_text({pattern_.sweeps.back().back()})
                                   : pattern_.is_tiled() ? "{X}"
                                                         : size_text({pattern_.rows.back()});
        const Count wide = std::min<Count>(pattern_.widest_vector, 4);
        const Count dividing = usual("gcd(" + length + ", 16)");
        layout_.vector = offer("vector", powers_of_two(1, pattern_.widest_vector),
                               std::min({dividing, pattern_.widest_vector, Count{8}}));
        if (kernel_.definition.kind == Definition::Kind::scan)
            return advise(fmt::format("{{vector}} >= {} or {} < 16", wide, length));
        advise(length + " % {vector} == 0");
        advise(fmt::format("{{vector}} >= {} or {} % (2 * {{vector}}) != 0{}", wide, length,
                           pattern_.has_neighbours && !pattern_.lanes_first ? " or {vector} == 1" : ""));
    }

    Count usual_lanes() const {
        if (pattern_.varies) return 8;
        if (pattern_.is_tiled()) return 1;
        if (pattern_.lanes_first)
            return power_within(usual("({length} - 1) // ({vector} * 4) + 1"),
                                pattern_.reuses ? 64 : usual_threads);
        const Count across = usual("({X} - 1) // {vector} + 1");
        if (across >= filling_threads / 2) return 1;
        return power_within(usual("{length} // 8"), usual_threads / power_within(across, 32));
    }

    void offer_lanes() {
        const bool scans = kernel_.definition.kind == Definition::Kind::scan;
        if (pattern_.is_product()) {
            layout_.unroll = offer("unroll", {8, 16, 32}, 8);
            return advise("{unroll} < 2 * {length} or {unroll} == 8");
        }
        layout_.lanes =
            pattern_.rows.empty() ? layout_.threads : offer("lanes", powers_of_two(1, 1024), usual_lanes());
        if (pattern_.varies) {
            layout_.unroll = offer("unroll", {1, 2, 4}, 2);
            // OpenCL may report a warp of 1.
            advise("{lanes} <= max(device.warp_size, 32) or {rows} < 256 * {cores}");
            return;
        }
        const Counts unrolls = pattern_.reuses ? Counts{1, 2, 4} : Counts{1, 2, 3, 4, 6, 8, 12, 16};
        const Count whole_row = usual("({length} - 1) // {span} + 1");
        const Count most = usual(rereads() ? "64 // {vector}"
                                 : scans   ? "min(8, 32 // {vector})"
                                           : "min(4, 32 // {vector})");
        layout_.unroll = offer("unroll", unrolls,
                               pattern_.reuses     ? 1
                               : whole_row <= most ? whole_row
                                                   : std::min<Count>(most, scans ? 8 : 4));
        advise("{span} < 2 * {length} or {unroll} == 1 and {lanes} <= 64");
        // Odd factors are for covering a whole row.
        advise(scans ? "{unroll} % 3 != 0 or {unroll} == 12 or {span} >= {length}"
                     : "{unroll} % 3 != 0 or {span} >= {length}");
        if (pattern_.lanes_first) advise("{lanes} * {vector} >= min({length} // 8, 128)");
        if (!pattern_.lanes_first) advise("{lanes} == 1 or {rows} < 8192 * {cores}");
        if (rereads() && pattern_.lanes_first)
            advise("{span} >= {length} or {length} > 32768 or {rows} < 256");
    }

    void offer_tiles() {
        const bool is_square = pattern_.is_product() || pattern_.transposes;
        const Count across = power_within(usual("({X} - 1) // {vector} + 1"), is_square ? 16 : 32);
        layout_.threads_y = offer("threads_y", powers_of_two(1, 256), usual_threads / across);
        const bool is_deep = pattern_.has_neighbours && !pattern_.tilings[0].z.empty() && !pattern_.reuses;
        layout_.items_y = offer("items_y", {1, 2, 4, 8},
                                is_large_product() ? 8
                                : is_square        ? 4
                                : is_deep          ? 1
                                                   : 2);
        if (is_deep) layout_.items_z = offer("items_z", {1, 2, 4, 8}, std::min<Count>(2, usual("{Z}")));
        advise("{threads_y} * {items_y} < 2 * {Y} and {items_z} <= {Z}");
        advise("{threads_x} <= 128 and ({threads_y} <= 32 or {threads_x} * {vector} >= {X})");
        if (is_square) advise("{threads_y} * {items_y} >= min({Y}, 32) and {items_y} >= min({Y}, {vector})");
    }

    void offer_items() {
        const bool is_large = usual("{rows} // {vector}") >= 4 * filling_threads;
        const Count wanted = pattern_.is_tiled() ? (is_large_product() ? 2 : 1)
                             : pattern_.reuses   ? (pattern_.lanes_first ? 4 : 1)
                                                 : (is_large && pattern_.sweeps.empty() ? 2 : 1);
        layout_.items = offer("items", pattern_.is_tiled() ? Counts{1, 2, 4} : Counts{1, 2, 4, 8}, wanted);
        if (pattern_.reuses) {
            advise("{outputs} <= 64 and {outputs} * {threads} <= 16384");
            advise(pattern_.is_tiled() ? "{outputs} >= min(16, {rows} // 65536)"
                                       : "{outputs} >= min(2, {rows})");
        } else if (!pattern_.sweeps.empty()) {
            advise("{items} == 1 or {length} <= 256");
        } else if (pattern_.is_tiled()) {
            advise("{items} == 1 or {vector} == 1");
        }
    }

    void offer_splits() {
        const Count turns = usual("{length} // {span}");
        const Count wanted = usual("{grid}") >= filling_threads / 4 ? 1 : filling_threads / usual("{grid}");
        layout_.splits = offer("splits", powers_of_two(1, 4096),
                               static_cast<Count>(std::bit_floor<std::uint64_t>(
                                   std::max<Count>(1, std::min(wanted, turns / 4)))));
        advise(
            "{splits} == 1 or {splits} * {span} <= {length} and {grid} <= 4096 * {cores} and {grid} < "
            "{splits} * 512 * {cores}");
    }

    /// For a length that only the kernel knows, if it is the same for all rows.
    void offer_blind_splits() {
        if (!free_variables(pattern_.sweeps.back()[0].stop()).empty()) return;
        layout_.splits = offer("splits", {1, 4, 16, 64, 256, 1024}, filling_threads / 4 / usual("{grid}"));
        advise("{splits} == 1 or {grid} <= 4096 * {cores}");
    }

    /// Each block of a chained scan takes one tile, and asks the blocks before it for their totals.
    void offer_chaining() {
        const std::string chained = offer(
            "chained", {0, 1}, usual("{lanes} == {threads} and {rows} < 1024 and {length} > 2 * {span}"));
        layout_.splits =
            fmt::format("({} if {} else 1)", divided_up(spelt_out("{length}"), spelt_out("{span}")), chained);
        require("not " + chained + " or {lanes} == {threads}");
        require(
            fmt::format("{{threads}} * {{unroll}} * {} <= {}",
                        bytes_of_fold(scanned_fold(kernel_.definition.value), plan_.definitions.real_type),
                        shared_budget));
        advise("not " + chained +
               " or {length} > {span} and {span} >= min({length} // 256, 2048) and {rows} < 16 * {cores}");
    }

    void offer_copies() {
        const Array& array = plan_.definitions.arrays.at(kernel_.definition.name);
        std::string bytes = std::to_string(size_of(array.type));
        for (const Term& length : array.shape) bytes += " * (" + text_of(length) + ")";
        layout_.copies = offer("copies", {0, 1, 4, 16}, usual(bytes) <= shared_budget ? 1 : 0);
        advise(fmt::format("{{copies}} * {0} <= {1} and ({{copies}} > 0 or {0} > {1} // 4)", bytes,
                           shared_budget));
    }

    void offer_staging() {
        layout_.staged = offer("staged", {0, 1}, 1);
        const std::string floats = pattern_.transposes
                                       ? "{threads_x} * {count_x} * {threads_y} * {items_y}"
                                       : "({threads_x} * {count_x} + {threads_y} * {items_y}) * {unroll}";
        advise(fmt::format("not {{staged}} or {} * {} < {}", floats, size_of(plan_.definitions.real_type),
                           shared_budget));
        advise(pattern_.transposes
                   ? fmt::format("not {{staged}} or {} == '{}'", layout_.order, pattern_.tilings[0].name)
                   : "{staged} or {unroll} == 8 and {rows} < 2**20");
    }

    void advise_on_block() {
        if (!pattern_.rows.empty())
            advise("{threads_x} * {count_x} < 2 * {X} or {threads} == 64 and {items} == 1");
        if (!pattern_.lanes_first) advise("{threads_x} * {vector} >= min({X} // 2, 32)");
        if (pattern_.varies) return;
        // Enough threads to fill the device, each with enough loads in flight, and registers for them all.
        advise("{grid} >= min({rows} * {length} // 64, 192 * {cores})");
        if (pattern_.is_product()) return;
        advise("{work} <= 64 and {work} * {threads} <= 32768");
        advise(pattern_.sweeps.empty()
                   ? "{work} <= 32 and ({work} >= 4 or {rows} < 2**20)"
                   : "{work} >= min(8, 2 * {vector}) or {rows} * {length} < 2**20 or {span} >= {length}");
    }

    Plan& plan_;
    Kernel& kernel_;
    Layout& layout_;
    const Pattern& pattern_;
    const std::string& prefix_;
    Scope baseline_;
};

}  // namespace

void offer_layouts(Plan& plan, Kernel& kernel, const std::string& prefix, const Scope& problem) {
    LayoutOffer(plan, kernel, prefix, problem).offer_all();
}

}  // namespace tutti::detail::compute
