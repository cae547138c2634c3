#include <unordered_map>

#include "space/space.h"

namespace tutti::detail {

/// A Fisher-Yates shuffle that stores only the places it has disturbed.
struct Shuffle::State {
    Index size = 0;
    Random random;
    Index drawn = 0;
    std::unordered_map<Index, Index> moved;

    Index at(Index place) const {
        const auto found = moved.find(place);
        return found == moved.end() ? place : found->second;
    }
};

Shuffle::Shuffle(Index size, std::uint64_t seed)
    : state_(std::make_unique<State>(State{size, Random(seed)})) {}
Shuffle::Shuffle(Shuffle&&) noexcept = default;
Shuffle& Shuffle::operator=(Shuffle&&) noexcept = default;
Shuffle::~Shuffle() = default;

std::optional<Index> Shuffle::next() {
    State& state = *state_;
    if (state.drawn == state.size) return std::nullopt;
    const Index place = std::uniform_int_distribution<Index>(state.drawn, state.size - 1)(state.random);
    const Index result = state.at(place);
    state.moved[place] = state.at(state.drawn);
    state.moved.erase(state.drawn++);
    return result;
}

}  // namespace tutti::detail
