#include "report/charts.hpp"

#include <fmt/ranges.h>

#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "ir/text_writer.hpp"

namespace lora::report {

using namespace transforms;

namespace {

/// Maps values to pixels, and widens its range to round numbers.
class Scale {
 public:
  Scale(double low, double high, double from, double to) : from_(from), to_(to) {
    const double rough = std::max(high - low, 1e-2) / 5;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    step_ = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
    low_ = std::floor(low / step_) * step_;
    high_ = std::max(std::ceil(high / step_) * step_, low_ + step_);
  }

  double operator()(double value) const {
    return from_ + (value - low_) / (high_ - low_) * (to_ - from_);
  }

  std::vector<double> ticks() const {
    constexpr int kMost = 8;
    std::vector<double> all;
    for (int index = 0; index < kMost && low_ + (index - 0.5) * step_ < high_; ++index)
      all.push_back(low_ + index * step_);
    return all;
  }

 private:
  double from_, to_, low_, high_, step_;
};

/// Speedups, from zero, against anything.
class Plot {
 public:
  Plot(std::string_view title, std::string_view across, double low, double high, double tallest)
      : x(low, high, kLeft, kWidth - 20), y(0, std::max(tallest, 1.0), kHeight - kBelow, 10) {
    out.line(R"(<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}">)", kWidth,
             kHeight, title);
    for (const double tick : y.ticks()) {
      out.line(
          R"(<path class="grid" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{:g}x</text>)",
          kLeft, y(tick), kWidth - 20, kLeft - 8, y(tick) + 4, tick);
    }
    for (const double tick : x.ticks())
      out.line(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:g}</text>)", x(tick),
               kHeight - kBelow + 18, tick);
    out.line(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (kWidth + kLeft) / 2,
             kHeight - 4, across);
    out.line(R"(<path class="eager" d="M{} {:.1f}H{}"/>)", kLeft, y(1), kWidth - 20);
  }

  void dot(std::string_view kind, double across, double speedup, const std::string& hint) {
    out.line(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>)", kind,
             x(across), y(speedup), escaped(hint));
  }

  std::string text() const { return out.text() + "</svg>"; }

  Scale x, y;
  TextWriter out;

 private:
  static constexpr int kWidth = 520, kHeight = 250, kLeft = 44, kBelow = 42;
};

class TreeDrawing {
 public:
  explicit TreeDrawing(const Branch& tree) : column_(std::min(90.0, kTreeWidth / depth_of(tree))) {
    draw(tree, 0, 0);
  }

  std::string text() const {
    return fmt::format(
        R"(<svg class="tree" viewBox="0 0 1060 {}" role="img" aria-label="The explored tree">{}{}</svg>)",
        y(rows_), out_.text(), marked_.text());
  }

 private:
  static constexpr double kTreeWidth = 300;
  static constexpr int kRow = 18;

  static int depth_of(const Branch& branch) {
    int below = 0;
    for (const Branch& child : branch.children) below = std::max(below, depth_of(child));
    return below + 1;
  }

  static int y(int row) { return row * kRow + 12; }
  double x(int depth) const { return 8 + depth * column_; }

  /// `named` is the branch at which this row left the one above.
  void draw(const Branch& branch, int depth, int parent_row, const Branch* named = nullptr) {
    const int row = rows_;
    if (row != parent_row) named = &branch;
    // The published path is drawn last, so that nothing covers it.
    TextWriter& out = branch.published ? marked_ : out_;
    const double end = branch.children.empty() ? kTreeWidth + 16 : x(depth + 1);
    out.line(R"(<g class="{}"><title>{}</title><path d="M{:.1f} {}V{}H{:.1f}"/>)",
             branch.published ? "published" : "branch",
             escaped(fmt::format("{}", fmt::join(branch.steps, "; "))), x(depth), y(parent_row),
             y(row), end);
    if (branch.children.empty()) {
      out.line(R"(<text x="{:.1f}" y="{}">{}<tspan class="step" dx="10">{}</tspan></text>)",
               end + 6, y(row) + 4,
               branch.best > 0 ? fmt::format("{:.3f}x", branch.best) : "rejected",
               branch.published   ? "published"
               : named != nullptr ? escaped(named->change)
                                  : "");
      ++rows_;
    } else {
      out.line(R"(<circle cx="{:.1f}" cy="{}" r="2.5"/>)", end, y(row));
    }
    out.line("</g>");
    for (const Branch& child : branch.children) draw(child, depth + 1, row, named);
  }

  double column_;
  int rows_ = 0;
  TextWriter out_, marked_;
};

}  // namespace

std::string escaped(const std::string& text) {
  return boost::property_tree::xml_parser::encode_char_entities(printable(text));
}

std::string progress_chart(const evaluator::History& history, const Workload& workload) {
  double end = 0;
  double tallest = 0;
  for (const auto& [plan, result, seconds] : history.candidates) {
    end = std::max(end, seconds);
    if (plan.workload == workload) tallest = std::max(tallest, result.speedup);
  }
  Plot plot("The best speedup over time", "seconds of searching", 0, end, tallest);
  std::string stairs = fmt::format("M{:.1f} {:.1f}", plot.x(0), plot.y(1));
  double best = 1;
  for (const auto& [plan, result, seconds] : history.candidates) {
    if (plan.workload != workload) continue;
    plot.dot(result.rejection ? "rejected" : "candidate", seconds, result.speedup,
             result.rejection ? result.rejection->reason : fmt::format("{:.3f}x", result.speedup));
    if (result.speedup > best)
      stairs += fmt::format("H{:.1f}V{:.1f}", plot.x(seconds), plot.y(best = result.speedup));
  }
  plot.out.line(R"(<path class="best" d="{}H{:.1f}"/>)", stairs, plot.x(end));
  return plot.text();
}

std::string size_chart(const std::vector<SizeTiming>& timings) {
  const auto by_size = [](const SizeTiming& a, const SizeTiming& b) { return a.size < b.size; };
  const auto [least, greatest] = std::minmax_element(timings.begin(), timings.end(), by_size);
  double tallest = 0;
  for (const SizeTiming& each : timings) tallest = std::max(tallest, each.speedup.high);
  Plot plot("The speedup by size", "size", least->size - 5, greatest->size + 5, tallest);
  for (const auto& [size, speedup, milliseconds] : timings) {
    plot.out.line(R"(<path class="interval" d="M{0:.1f} {1:.1f}h14m-7 0V{2:.1f}m-7 0h14"/>)",
                  plot.x(size) - 7, plot.y(speedup.low), plot.y(speedup.high));
    plot.dot("size", size, speedup.value, fmt::format("{}: {:.3f}x", size, speedup.value));
  }
  return plot.text();
}

std::string tree_chart(const Branch& tree) { return TreeDrawing(tree).text(); }

}  // namespace lora::report
