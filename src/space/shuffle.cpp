#include <unordered_map>
#include <unordered_set>

#include "space/space.h"

namespace tutti::detail {

/// A Fisher-Yates shuffle that stores only the places it has disturbed.
struct Shuffle::State {
    Index size = 0;
    Random random;
    Index drawn = 0;
    std::unordered_map<Index, Index> moved;
    std::optional<Space> vast;
    std::unordered_set<Index> seen;

    Index at(Index place) const {
        const auto found = moved.find(place);
        return found == moved.end() ? place : found->second;
    }
};

Shuffle::Shuffle(Index size, std::uint64_t seed)
    : state_(std::make_unique<State>(State{size, Random(seed)})) {}
Shuffle::Shuffle(const Space& space, std::uint64_t seed) : Shuffle(space.size(), seed) {
    if (space.is_vast()) state_->vast = space;
}
Shuffle::Shuffle(Shuffle&&) noexcept = default;
Shuffle& Shuffle::operator=(Shuffle&&) noexcept = default;
Shuffle::~Shuffle() = default;

std::optional<Index> Shuffle::next() {
    State& state = *state_;
    if (state.drawn == state.size) return std::nullopt;
    if (state.vast) {
        for (int tries = 0; tries < repeats_of_a_spent_space; ++tries) {
            if (const Index index = state.vast->draw(state.random); state.seen.insert(index).second)
                return index;
        }
        state.drawn = state.size;
        return std::nullopt;
    }
    const Index place = std::uniform_int_distribution<Index>(state.drawn, state.size - 1)(state.random);
    const Index result = state.at(place);
    state.moved[place] = state.at(state.drawn);
    state.moved.erase(state.drawn++);
    return result;
}

}  // namespace tutti::detail
