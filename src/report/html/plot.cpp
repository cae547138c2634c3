#include "report/html/plot.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

constexpr int most_ticks = 7;

std::vector<double> round_steps(double low, double high) {
    const double least = (high - low) / (most_ticks - 1);
    double step = std::pow(10, std::floor(std::log10(least)));
    step *= least <= step ? 1 : least <= 2 * step ? 2 : least <= 5 * step ? 5 : 10;
    std::vector<double> values;
    for (int k = 0; k < most_ticks; ++k) {
        const double value = (std::ceil(low / step) + k) * step;
        if (value <= high) values.push_back(value);
    }
    return values;
}

}  // namespace

Axis::Axis(std::string title, double low, double high, bool may_be_log)
    : title_(std::move(title)),
      is_log_(may_be_log && low > 0 && high > 5 * low),
      low_(is_log_ ? std::log10(low) : low),
      high_(is_log_ ? std::log10(high) : high) {
    if (high_ > low_) return;
    const double room = low_ == 0 ? 1 : std::abs(low_) / 10;
    high_ = low_ + room;
    if (low_ != 0) low_ -= room;
}

Axis Axis::padded() const {
    Axis wider = *this;
    const double room = (high_ - low_) * 0.05;
    wider.ends_ = {value_at(0), value_at(1)};
    wider.low_ -= room;
    wider.high_ += room;
    return wider;
}

double Axis::fraction(double value) const {
    const double place = ((is_log_ ? std::log10(value) : value) - low_) / (high_ - low_);
    return std::fmin(std::fmax(place, 0), 1);
}

double Axis::value_at(double fraction) const {
    const double place = low_ + fraction * (high_ - low_);
    return is_log_ ? std::pow(10, place) : place;
}

std::vector<double> Axis::ticks() const {
    if (!is_log_) return round_steps(low_, high_);
    // The winner lies at one end, which may be most of a decade from the nearest round number.
    std::vector<double> values = log_ticks();
    for (const double end : ends_) {
        const auto distance = [&](double value) { return std::abs(fraction(value) - fraction(end)); };
        if (std::ranges::any_of(values, [&](double value) { return distance(value) < 0.03; })) continue;
        std::erase_if(values, [&](double value) { return distance(value) < 0.11; });
        const double unit = std::pow(10, std::floor(std::log10(end)) - 1);
        values.push_back(std::round(end / unit) * unit);
    }
    return values;
}

std::vector<double> Axis::log_ticks() const {
    const double decades = high_ - low_;
    const std::vector<double> digits = decades < 2.4 ? std::vector{1.0, 2.0, 5.0} : std::vector{1.0};
    std::vector<double> values;
    for (int power = static_cast<int>(std::floor(low_)); power <= high_;
         power += 1 + static_cast<int>(decades / most_ticks)) {
        for (const double digit : digits) {
            const double place = power + std::log10(digit);
            if (place >= low_ && place <= high_) values.push_back(digit * std::pow(10, power));
        }
    }
    return values;
}

Html Plot::svg(const std::string& description) const {
    Html frame;
    for (const double tick : vertical_.ticks()) {
        frame += svg_line(left, y(tick), right, y(tick), "rule");
        frame += svg_text(left - 7, y(tick) + 4, "end", number_text(tick));
    }
    for (const double tick : horizontal_.ticks()) {
        frame += svg_line(x(tick), bottom, x(tick), bottom + 4, "axis");
        frame += svg_text(x(tick), bottom + 20, "middle", number_text(tick));
    }
    frame += svg_line(left, bottom, right, bottom, "axis");
    frame += svg_text((left + right) / 2, height - 6, "middle", label_text(horizontal_.title()));
    frame += markup("<g transform='rotate(-90)'>{}</g>",
                    {svg_text(-(top + bottom) / 2, 12, "middle", label_text(vertical_.title()))});
    return svg_of(width, height, description, frame += shapes_);
}

Html svg_of(double width, double height, const std::string& description, const Html& content) {
    return markup("<svg viewBox='0 0 {} {}' role=img aria-label='{}'>{}</svg>",
                  {width, height, description, content});
}

Html svg_text(double x, double y, const char* kind, const std::string& text) {
    return markup("<text x={} y={} class='{}'>{}</text>", {x, y, kind, text});
}

Html svg_line(double x1, double y1, double x2, double y2, const char* kind) {
    return markup("<path d='M{} {}L{} {}' class='{}'/>", {x1, y1, x2, y2, kind});
}

Html svg_box(double x, double y, double width, double height, const std::string& kind,
             const std::string& tip) {
    return markup("<rect x={} y={} width={} height={} class='{}'><title>{}</title></rect>",
                  {x, y, width, height, kind, tip});
}

std::string shade(double fraction) {
    return "s" + std::to_string(static_cast<int>(std::fmin(std::fmax(fraction * 10, 0), 9)));
}

Html bar_chart(const std::string& description, const std::vector<Bar>& bars, double height, double full) {
    if (bars.empty()) return {};
    constexpr double start = 216;
    constexpr double length = Plot::width - start - 100;
    const double longest = std::max(std::ranges::max(bars, {}, &Bar::value).value, full);
    const double pitch = std::min(34.0, height / static_cast<double>(bars.size()));
    Html shapes;
    double middle = pitch / 2;
    for (const Bar& bar : bars) {
        const double size = std::max(1.0, length * bar.value / longest);
        shapes += svg_text(start - 9, middle + 4, "end strong", shortened(bar.label, 20));
        shapes += svg_box(start, middle - pitch * 0.32, size, pitch * 0.64, "bar", label_text(bar.label));
        shapes += svg_text(start + size + 7, middle + 4, "start", bar.note);
        middle += pitch;
    }
    return svg_of(Plot::width, pitch * static_cast<double>(bars.size()), description, shapes);
}

}  // namespace tutti::detail
