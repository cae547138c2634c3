#include "exchange/direction.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string_view>
#include <vector>

namespace tutti::detail::exchange {
namespace {

constexpr std::string_view words_of_merit =
    " accuracy bandwidth efficiency fitness fps gbps occupancy perf performance speed speedup throughput"
    " utilisation utilization ";
constexpr std::string_view words_of_time =
    " cycle cycles duration latency ms ns runtime s sec second seconds time us ";
constexpr std::string_view words_of_energy = " energy j joule joules mj power w watt watts ";
constexpr std::string_view words_of_loss =
    " cost edp error errors loss miss misses overhead registers slowdown stalls ";

bool lists_word(std::string_view list, const std::string& word) {
    return list.find(" " + word + " ") != std::string_view::npos;
}

/// {"gflop", "per", "s"} for "GFLOP/s".
std::vector<std::string> words_of_name(const std::string& name) {
    std::vector<std::string> words(1);
    for (const unsigned char letter : name) {
        if (std::isalnum(letter) != 0) {
            words.back() += static_cast<char>(std::tolower(letter));
            continue;
        }
        if (letter == '/') words.emplace_back("per");
        words.emplace_back();
    }
    std::erase(words, "");
    return words;
}

bool is_expense(const std::string& word) {
    return lists_word(words_of_time, word) || lists_word(words_of_energy, word);
}

/// The last known word decides, as in "energy efficiency". Failing that, anything per second or watt is a
/// rate.
std::optional<bool> direction_by_name(const std::vector<std::string>& words) {
    const auto per = std::ranges::find(words, "per");
    std::optional<bool> higher;
    for (auto word = words.begin(); word != per; ++word) {
        if (lists_word(words_of_merit, *word) || word->ends_with("flops")) higher = true;
        // A lone letter after the first word may be anything, as in "gb_s".
        if (word->size() == 1 && word != words.begin()) continue;
        if (is_expense(*word) || lists_word(words_of_loss, *word)) higher = false;
    }
    if (!higher && std::any_of(per, words.end(), is_expense)) return true;
    return higher;
}

/// True if the quantity falls as time rises, and false if it rises too: in proportion, or else in nine of ten
/// pairs of rows.
std::optional<bool> direction_by_data(const Campaign& campaign, const std::string& name) {
    constexpr std::size_t most_rows = 300;
    constexpr std::size_t pairs_for_trend = 10;
    constexpr double same = 0.01;
    std::vector<std::pair<double, double>> rows;
    for (std::size_t k = 0; k < campaign.trials.size(); k += 1 + campaign.trials.size() / most_rows) {
        const Trial& trial = campaign.trials[k];
        const double value = quantity(campaign.info, trial, name);
        if (trial.measurement.time_ms > 0 && std::isfinite(value))
            rows.emplace_back(trial.measurement.time_ms, value);
    }
    std::ranges::sort(rows);
    std::size_t pairs = 0;
    std::size_t falling = 0;
    std::size_t rising = 0;
    bool in_proportion = true;
    for (auto fast = rows.begin(); fast != rows.end(); ++fast) {
        for (auto slow = fast + 1; slow != rows.end(); ++slow) {
            const double slowdown = std::log(slow->first / fast->first);
            if (slowdown < 5 * same) continue;
            ++pairs;
            falling += slow->second < fast->second ? 1 : 0;
            rising += slow->second > fast->second ? 1 : 0;
            const double change = std::abs(std::log(slow->second / fast->second));
            in_proportion = in_proportion && std::abs(change - slowdown) < same;
        }
    }
    if (pairs < (in_proportion ? 1 : pairs_for_trend) || 10 * std::max(falling, rising) < 9 * pairs)
        return std::nullopt;
    return falling > rising;
}

}  // namespace

std::optional<bool> is_higher_better(const Campaign& campaign, const std::string& name) {
    if (measured_quantity({}, name)) return false;
    const std::vector<std::string> words = words_of_name(name);
    const std::optional<bool> by_name = direction_by_name(words);
    // One word, or one word per something, means what it says. A longer name may not, as in "inverse time".
    if (by_name && std::ranges::find(words, "per") == words.begin() + 1) return by_name;
    if (by_name && words.size() == 1) return by_name;
    const std::optional<bool> by_data = direction_by_data(campaign, name);
    if (by_name && by_data && by_name != by_data) return std::nullopt;
    return by_name ? by_name : by_data;
}

}  // namespace tutti::detail::exchange
