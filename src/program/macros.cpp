#include "program/macros.h"

#include <algorithm>

namespace tutti::detail::pp {

const MacroState& MacroTable::consult(const std::string& name) {
    const MacroState& state = entries_[name].state;
    for (const Definition* candidate : state.candidates) {
        if (candidate->parameter < 0) continue;
        uses_[candidate->parameter] = std::max(uses_[candidate->parameter], Use::steers);
    }
    return state;
}

void MacroTable::set(const std::string& name, MacroState state) {
    std::swap(entries_[name].state, state);
    history_.emplace_back(name, std::move(state));
}

bool MacroTable::reach(const std::vector<std::string>& names) {
    ++visits_;
    std::vector<const Definition*> waiting;
    const auto visit = [&](const std::string& name) {
        const auto found = entries_.find(name);
        if (found == entries_.end() || found->second.visit == visits_) return;
        Entry& entry = found->second;
        entry.visit = visits_;
        waiting.insert(waiting.end(), entry.state.candidates.begin(), entry.state.candidates.end());
        if (entry.constant != nullptr) waiting.push_back(entry.constant);
    };
    std::ranges::for_each(names, visit);
    bool pastes = false;
    while (!waiting.empty()) {
        const Definition& definition = *waiting.back();
        waiting.pop_back();
        if (definition.parameter >= 0) uses_[definition.parameter] = Use::live;
        for (const Token& token : definition.body) {
            pastes = pastes || token.is("##");
            const auto& own = definition.arguments;
            if (token.is_name() && std::ranges::find(own, token.text) == own.end()) visit(token.text);
        }
    }
    return pastes;
}

void MacroTable::undo(std::size_t mark, Changes& undone) {
    WordSet seen;
    for (; history_.size() > mark; history_.pop_back()) {
        auto& [name, earlier] = history_.back();
        std::swap(entries_[name].state, earlier);
        if (seen.insert(name).second) undone.emplace_back(name, std::move(earlier));
    }
}

void MacroTable::allow(const Changes& changes) {
    for (const auto& [name, possible] : changes) {
        MacroState merged = entries_[name].state;
        if (merged.kind != possible.kind || merged.candidates != possible.candidates) {
            merged.kind = MacroState::Kind::uncertain;
        }
        for (const Definition* candidate : possible.candidates) {
            if (std::ranges::count(merged.candidates, candidate) == 0) merged.candidates.push_back(candidate);
        }
        set(name, std::move(merged));
    }
}

}  // namespace tutti::detail::pp
