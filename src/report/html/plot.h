#pragma once

#include <string>
#include <vector>

#include "report/html/html.h"

// The parts that all charts share. Colours and type come from assets/report.css, by class.

namespace tutti::detail {

/// Maps a range of values to [0, 1].
class Axis {
public:
    /// Logarithmic if `may_be_log` and the values are positive and span more than a factor of five.
    Axis(std::string title, double low, double high, bool may_be_log = false);

    /// The same with a little room at both ends.
    Axis padded() const;
    double fraction(double value) const;
    double value_at(double fraction) const;
    std::vector<double> ticks() const;
    std::string title() const { return is_log_ ? title_ + " (log scale)" : title_; }

private:
    std::vector<double> log_ticks() const;

    std::string title_;
    bool is_log_;
    double low_;  ///< Both are logarithms on a logarithmic axis.
    double high_;
    std::vector<double> ends_;  ///< The values that padding has moved inwards.
};

/// A frame with two axes, a grid and whatever is drawn in it.
class Plot {
public:
    static constexpr double width = 560;
    static constexpr double height = 276;
    // The margins have room for the larger type that a narrow screen gets.
    static constexpr double left = 84;
    static constexpr double right = width - 16;
    static constexpr double top = 28;
    static constexpr double bottom = height - 50;

    Plot(Axis horizontal, Axis vertical)
        : horizontal_(std::move(horizontal)), vertical_(std::move(vertical)) {}

    double x(double value) const { return left + (right - left) * horizontal_.fraction(value); }
    double y(double value) const { return bottom - (bottom - top) * vertical_.fraction(value); }
    void draw(const Html& shapes) { shapes_ += shapes; }
    Html svg(const std::string& description) const;

private:
    Axis horizontal_;
    Axis vertical_;
    Html shapes_;
};

Html svg_of(double width, double height, const std::string& description, const Html& content);
/// `kind` is its class: start, middle or end, and any others.
Html svg_text(double x, double y, const char* kind, const std::string& text);
Html svg_line(double x1, double y1, double x2, double y2, const char* kind);
/// `tip` shows under the pointer.
Html svg_box(double x, double y, double width, double height, const std::string& kind,
             const std::string& tip);

/// The class of one of ten shades, from the best (0) to the worst (1).
std::string shade(double fraction);

struct Bar {
    std::string label;
    double value = 0;
    std::string note;
};
/// Horizontal bars. The longest is at full width, unless `full` is larger.
Html bar_chart(const std::string& description, const std::vector<Bar>& bars, double height,
               double full = 1e-12);

}  // namespace tutti::detail
