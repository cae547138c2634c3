#include "strategies/classic/local_search.h"

#include <algorithm>

namespace tutti::detail {
namespace {

/// a + factor * (b - a)
Position between(Position a, const Position& b, double factor) {
    for (std::size_t axis = 0; axis < a.size(); ++axis)
        a[axis] = std::clamp(a[axis] + factor * (b[axis] - a[axis]), 0.0, 1.0);
    return a;
}

/// Strides both ways along one parameter, halving the stride whenever neither is better.
Task line_search(LaneSearch& search, Scored best, std::size_t axis) {
    const auto count = static_cast<std::int64_t>(search.space().parameters()[axis].values.size());
    for (std::int64_t stride = count / 2; stride > 0;) {
        const Scored before = best;
        for (std::int64_t step = stride; step >= -stride && best.index == before.index; step -= 2 * stride) {
            Point point = search.space().point(best.index);
            point[axis] = std::clamp<std::int64_t>(point[axis] + step, 0, count - 1);
            const Scored tried = co_await search.evaluate(repair(search.space(), point, search.random()));
            if (tried.cost < best.cost) best = tried;
        }
        if (best.index == before.index) stride /= 2;
    }
    co_return best;
}

/// Sweeps of line searches, each followed by a step further in the direction that the sweep took.
Task powell(LaneSearch& search, Scored best) {
    while (true) {
        const Scored before = best;
        std::vector<std::size_t> order = search.axes();
        std::ranges::shuffle(order, search.random());
        for (const std::size_t axis : order) best = co_await line_search(search, best, axis);
        if (best.index == before.index) co_return best;
        const Position further =
            between(position_of(search.space(), before.index), position_of(search.space(), best.index), 2);
        const Scored tried = co_await search.evaluate(snap(search.space(), further, search.random()));
        if (tried.cost < best.cost) best = tried;
    }
}

struct Vertex {
    Position position;
    Scored scored;
};

Task move_vertex(LaneSearch& search, Vertex* vertex, Position position) {
    vertex->position = std::move(position);
    vertex->scored = co_await search.evaluate(snap(search.space(), vertex->position, search.random()));
    co_return vertex->scored;
}

/// One move of a simplex that is sorted from best to worst.
Task move_simplex(LaneSearch& search, std::vector<Vertex>* vertices) {
    std::vector<Vertex>& simplex = *vertices;
    Vertex& worst = simplex.back();
    Position centre = simplex.front().position;
    for (std::size_t i = 1; i + 1 < simplex.size(); ++i)
        centre = between(centre, simplex[i].position, 1.0 / static_cast<double>(i + 1));

    Vertex reflected;
    Vertex other;
    co_await move_vertex(search, &reflected, between(centre, worst.position, -1));
    if (reflected.scored.cost < simplex.front().scored.cost) {
        co_await move_vertex(search, &other, between(centre, worst.position, -2));
    } else if (reflected.scored.cost >= simplex[simplex.size() - 2].scored.cost) {
        co_await move_vertex(search, &other, between(centre, worst.position, 0.5));
    }
    const Vertex& better = other.scored.cost < reflected.scored.cost ? other : reflected;
    if (better.scored.cost < worst.scored.cost) {
        worst = better;
        co_return worst.scored;
    }
    for (std::size_t i = 1; i < simplex.size(); ++i) {
        co_await move_vertex(search, &simplex[i],
                             between(simplex.front().position, simplex[i].position, 0.5));
    }
    co_return worst.scored;
}

Task nelder_mead(LaneSearch& search, Scored start) {
    std::vector<Vertex> simplex(search.axes().size() + 1, {position_of(search.space(), start.index), start});
    for (std::size_t i = 1; i < simplex.size(); ++i) {
        Position corner = simplex.front().position;
        double& coordinate = corner[search.axes()[i - 1]];
        coordinate += coordinate < 0.5 ? 0.5 : -0.5;
        co_await move_vertex(search, &simplex[i], corner);
    }
    for (std::size_t move = 0;; ++move) {
        std::ranges::stable_sort(simplex, {}, [](const Vertex& vertex) { return vertex.scored.cost; });
        const bool collapsed = simplex.front().scored.cost == simplex.back().scored.cost;
        if (collapsed || move == 20 * simplex.size()) co_return simplex.front().scored;
        co_await move_simplex(search, &simplex);
    }
}

}  // namespace

Climb read_climb(const Space& space, StrategyOptions& options, bool restart) {
    const bool adjacent = options.choice("neighbor", {"Hamming", "adjacent"}) == "adjacent";
    return {adjacent ? Neighbourhood::adjacent : Neighbourhood::hamming, options.flag("restart", restart),
            true, axes_of(space)};
}

Task climb(LaneSearch& search, Scored start, Climb settings) {
    Scored best = start;
    for (bool improved = true; improved;) {
        improved = false;
        if (settings.randomize) std::ranges::shuffle(settings.order, search.random());
        for (const std::size_t axis : settings.order) {
            std::vector<Index> line = along_axis(search.space(), search.space().point(best.index), axis,
                                                 settings.neighbourhood, search.random());
            std::ranges::shuffle(line, search.random());
            for (const Index neighbour : line) {
                const Scored tried = co_await search.evaluate(neighbour);
                if (tried.cost >= best.cost) continue;
                best = tried;
                improved = true;
                if (settings.restart) break;
            }
        }
    }
    co_return best;
}

Minimizer read_minimizer(StrategyOptions& options) {
    return options.choice("method", {"Powell", "Nelder-Mead"}) == "Powell" ? powell : nelder_mead;
}

}  // namespace tutti::detail
