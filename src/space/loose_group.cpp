#include "space/loose_group.h"

#include <algorithm>
#include <set>
#include <utility>

#include "expr/interpreter.h"

namespace tutti::detail {
namespace {

std::size_t any_of_list(const std::vector<std::size_t>& list, Random& random) {
    return list[random() % list.size()];
}

}  // namespace

LooseGroup::LooseGroup(const std::vector<Parameter>& parameters, std::vector<std::size_t> members,
                       const std::vector<const Condition*>& conditions)
    : members_(std::move(members)),
      values_(parameters.size()),
      conditions_on_(parameters.size()),
      first_(parameters.size()) {
    for (const std::size_t member : members_) {
        for (const Value& value : parameters[member].values)
            values_[member].push_back(expr::from_value(value));
    }
    for (const Condition* condition : conditions) {
        for (const std::size_t parameter : condition->parameters)
            conditions_on_[parameter].push_back(conditions_.size());
        conditions_.push_back(*condition);
    }
    constexpr int sample_size = 256;
    Random random(members_.size());
    Point point = first_;
    for (int drawn = 0; drawn < sample_size; ++drawn) {
        randomise(point, random);
        const std::vector<std::size_t> broken = all_broken(point);
        const auto raises = [&](std::size_t condition) {
            return verdict_of(condition, point) == Verdict::raises;
        };
        if (broken.empty()) {
            valid_share_ += 1.0 / sample_size;
        } else if (std::ranges::all_of(broken, raises)) {
            report_raising(conditions_, parameters, point);
        }
    }
    // The restrictions need not outlive the group.
    for (Condition& condition : conditions_) condition.restriction = nullptr;
}

double LooseGroup::product() const {
    double product = 1;
    for (const std::size_t member : members_) product *= static_cast<double>(values_[member].size());
    return product;
}

bool LooseGroup::find_footing() {
    Random random(members_.size());
    const std::size_t steps = 20 * members_.size();
    if (!settle(first_, steps, random)) {
        for (const std::size_t member : members_) first_[member] = values_[member].size() - 1;
        if (!settle(first_, steps, random)) return false;
    }
    constexpr std::size_t several = 4;
    std::set<Point> reached;
    Point point = first_;
    for (int tries = 32; tries > 0 && reached.size() < several; --tries) {
        draw(point, random);
        reached.insert(point);
    }
    return reached.size() == several;
}

LooseGroup::Verdict LooseGroup::verdict_of(std::size_t condition, const Point& point) const {
    const Condition& asked = conditions_[condition];
    expr::Interpreter interpreter;
    interpreter.slots.reserve(asked.formula.slot_count);
    for (const std::size_t parameter : asked.parameters)
        interpreter.slots.push_back(values_[parameter][point[parameter]]);
    interpreter.slots.resize(asked.formula.slot_count);
    try {
        return expr::is_true(interpreter.value_of(asked.formula.root)) ? Verdict::passes : Verdict::rejects;
    } catch (const expr::Fault&) {
        return Verdict::raises;
    }
}

std::vector<std::size_t> LooseGroup::broken_at(std::size_t parameter, const Point& point) const {
    std::vector<std::size_t> broken;
    for (const std::size_t condition : conditions_on_[parameter]) {
        if (verdict_of(condition, point) != Verdict::passes) broken.push_back(condition);
    }
    return broken;
}

std::vector<std::size_t> LooseGroup::all_broken(const Point& point) const {
    std::vector<std::size_t> broken;
    for (std::size_t condition = 0; condition < conditions_.size(); ++condition) {
        if (verdict_of(condition, point) != Verdict::passes) broken.push_back(condition);
    }
    return broken;
}

bool LooseGroup::allows(const Point& point) const {
    for (std::size_t condition = 0; condition < conditions_.size(); ++condition) {
        if (verdict_of(condition, point) != Verdict::passes) return false;
    }
    return true;
}

void LooseGroup::set_to_first(Point& point) const {
    for (const std::size_t member : members_) point[member] = first_[member];
}

void LooseGroup::randomise(Point& point, Random& random) const {
    for (const std::size_t member : members_) point[member] = random() % values_[member].size();
}

/// Changes parameters of broken conditions at random, and undoes each change that breaks more than it mends.
bool LooseGroup::settle(Point& point, std::size_t steps, Random& random) const {
    std::vector<std::size_t> broken = all_broken(point);
    for (; steps > 0 && !broken.empty(); --steps) {
        const std::size_t parameter =
            any_of_list(conditions_[any_of_list(broken, random)].parameters, random);
        const auto is_affected = [&](std::size_t condition) {
            return std::ranges::binary_search(conditions_on_[parameter], condition);
        };
        const std::uint32_t before = point[parameter];
        const std::size_t count = values_[parameter].size();
        point[parameter] = (before + 1 + random() % (count - 1)) % count;
        const std::vector<std::size_t> now = broken_at(parameter, point);
        if (std::ssize(now) > std::ranges::count_if(broken, is_affected)) {
            point[parameter] = before;
            continue;
        }
        std::erase_if(broken, is_affected);
        broken.insert(broken.end(), now.begin(), now.end());
    }
    return broken.empty();
}

/// Gives a parameter of a valid point the target's value, if need be together with one of a few others.
bool LooseGroup::step_towards(const Point& target, std::size_t parameter, std::size_t partners, Point& point,
                              Random& random) const {
    const std::uint32_t before = std::exchange(point[parameter], target[parameter]);
    const std::vector<std::size_t> broken = broken_at(parameter, point);
    if (broken.empty()) return true;
    for (; partners > 0; --partners) {
        const std::size_t partner = any_of_list(conditions_[broken.front()].parameters, random);
        if (point[partner] == target[partner]) continue;
        const std::uint32_t its_own = std::exchange(point[partner], target[partner]);
        if (broken_at(partner, point).empty() && broken_at(parameter, point).empty()) return true;
        point[partner] = its_own;
    }
    point[parameter] = before;
    return false;
}

/// Goes as far towards the point as valid steps lead.
void LooseGroup::walk_from_first(Point& point, Random& random) const {
    const Point target = point;
    set_to_first(point);
    std::vector<std::size_t> order = members_;
    bool has_moved = true;
    for (int pass = 0; pass < 4 && has_moved; ++pass) {
        std::ranges::shuffle(order, random);
        has_moved = false;
        for (const std::size_t parameter : order) {
            if (point[parameter] != target[parameter])
                has_moved |= step_towards(target, parameter, pass == 0 ? 4 : 0, point, random);
        }
    }
}

void LooseGroup::repair(Point& point, Random& random) const {
    const std::vector<std::size_t> broken = all_broken(point);
    // A condition on many parameters does not show which way a change leads.
    constexpr std::size_t few = 8;
    const auto is_narrow = [&](std::size_t condition) {
        return conditions_[condition].parameters.size() <= few;
    };
    Point settled = point;
    if (std::ranges::all_of(broken, is_narrow) && settle(settled, 16 * (broken.size() + 1), random)) {
        point = std::move(settled);
    } else {
        walk_from_first(point, random);
    }
}

void LooseGroup::draw(Point& point, Random& random) const {
    // Where valid ones are common, waiting for one keeps the draw uniform.
    for (int tries = valid_share_ > 0.02 ? 200 : 1; tries > 0; --tries) {
        randomise(point, random);
        if (allows(point)) return;
    }
    repair(point, random);
}

}  // namespace tutti::detail
