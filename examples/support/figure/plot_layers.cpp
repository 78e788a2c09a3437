// What can be drawn in a plot.

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "support/figure/colors.hpp"
#include "support/figure/plot.hpp"
#include "support/figure/thinning.hpp"

namespace example {
namespace {

void require_size(Eigen::Index size, Eigen::Index expected) {
  if (size != expected) {
    throw std::invalid_argument("Plot: got " + std::to_string(size) + " values for " +
                                std::to_string(expected) + " points");
  }
}

/// Averages blocks of cells so that at most `most` remain along each side.
Eigen::MatrixXd coarsened(const Eigen::MatrixXd& values, Eigen::Index most) {
  Eigen::MatrixXd result(std::min(values.rows(), most), std::min(values.cols(), most));
  for (Eigen::Index j = 0; j < result.cols(); ++j) {
    for (Eigen::Index i = 0; i < result.rows(); ++i) {
      const Eigen::Index top = i * values.rows() / result.rows();
      const Eigen::Index left = j * values.cols() / result.cols();
      result(i, j) = values
                         .block(top, left, (i + 1) * values.rows() / result.rows() - top,
                                (j + 1) * values.cols() / result.cols() - left)
                         .mean();
    }
  }
  return result;
}

}  // namespace

void Plot::include(const Eigen::VectorXd& x, const Eigen::VectorXd& y) {
  require_size(y.size(), x.size());
  for (const double value : x) x_.include(axes_.log_x ? std::log10(value) : value);
  for (const double value : y) y_.include(axes_.log_y ? std::log10(value) : value);
}

void Plot::include(const Eigen::MatrixXd& xy) {
  if (xy.cols() < 2) throw std::invalid_argument("Plot: points need two columns");
  include(xy.col(0), xy.col(1));
}

void Plot::register_series(Series& series) {
  if (series.color.empty()) series.color = series_color(colors_used_++);
  if (!series.name.empty()) legend_.push_back(series);
}

Plot& Plot::line(const Eigen::VectorXd& x, const Eigen::VectorXd& y, Series series) {
  include(x, y);
  register_series(series);
  layers_.emplace_back([x, y, series](Canvas& canvas, const Frame& frame) {
    const auto at = [&](Eigen::Index i) { return Point{frame.x(x[i]), frame.y(y[i])}; };
    canvas.lines(thin_line(x.size(), at), {series.color, 1.8, 1, series.dashed});
    if (x.size() > 30 || series.dashed) return;
    for (const Eigen::Index i : thin_points(x.size(), at, frame.area)) {
      canvas.lines({{at(i)}}, {series.color, 5.5});
    }
  });
  return *this;
}

Plot& Plot::error_bars(const Eigen::VectorXd& x, const Eigen::VectorXd& y,
                       const Eigen::VectorXd& error, Series series) {
  require_size(error.size(), y.size());
  include(x, y);
  include(x, y - error);
  include(x, y + error);
  register_series(series);
  layers_.emplace_back([x, y, error, series](Canvas& canvas, const Frame& frame) {
    const auto at = [&](Eigen::Index i) { return Point{frame.x(x[i]), frame.y(y[i])}; };
    // An end that has no place on the axis runs to the frame.
    const auto end = [&](double value, double edge) {
      return std::isfinite(frame.y(value)) ? frame.y(value) : edge;
    };
    std::vector<std::vector<Point>> whiskers;
    std::vector<std::vector<Point>> centres;
    for (const Eigen::Index i : thin_points(x.size(), at, frame.area)) {
      const Point low{at(i).x, end(y[i] - error[i], frame.area.bottom())};
      const Point high{at(i).x, end(y[i] + error[i], frame.area.top)};
      whiskers.push_back({low, high});
      centres.push_back({at(i)});
    }
    canvas.lines(whiskers, {series.color, 1.5});
    canvas.lines(centres, {series.color, 5});
  });
  return *this;
}

Plot& Plot::bars(const Eigen::VectorXd& heights, Series series) {
  const auto count = static_cast<double>(heights.size());
  include(Eigen::VectorXd::LinSpaced(heights.size(), 1, count), heights);
  include(Eigen::Vector2d(0.6, count + 0.4), Eigen::Vector2d::Zero());
  register_series(series);
  layers_.emplace_back([heights, series](Canvas& canvas, const Frame& frame) {
    const double base = std::isfinite(frame.y(0)) ? frame.y(0) : frame.area.bottom();
    const Eigen::Index group = heights.size() / 400 + 1;  // Bars too thin to see are merged.
    for (Eigen::Index first = 0; first < heights.size(); first += group) {
      const Eigen::Index size = std::min(group, heights.size() - first);
      Range span{base, base};
      for (const double height : heights.segment(first, size)) span.include(frame.y(height));
      const double left = frame.x(static_cast<double>(first) + 0.6);
      const double right = frame.x(static_cast<double>(first + size) + 0.4);
      canvas.rectangle({left, span.low, right - left, span.high - span.low}, series.color);
    }
  });
  return *this;
}

Plot& Plot::categories(std::vector<std::string> names) {
  categories_ = std::move(names);
  return *this;
}

Plot& Plot::dots(const Eigen::MatrixXd& xy,
                 std::function<std::string(const Frame&, Eigen::Index)> color) {
  include(xy);
  layers_.emplace_back([xy = Eigen::MatrixXd(xy.leftCols(2)), color = std::move(color)](
                           Canvas& canvas, const Frame& frame) {
    const auto at = [&](Eigen::Index i) { return Point{frame.x(xy(i, 0)), frame.y(xy(i, 1))}; };
    std::map<std::string, std::vector<std::vector<Point>>> by_color;
    for (const Eigen::Index i : thin_points(xy.rows(), at, frame.area)) {
      by_color[color(frame, i)].push_back({at(i)});
    }
    const double size = xy.rows() <= 300 ? 5 : xy.rows() <= 2000 ? 3.6 : 2.6;
    for (const auto& [name, group] : by_color) canvas.lines(group, {name, size, 0.85});
  });
  return *this;
}

Plot& Plot::points(const Eigen::MatrixXd& xy, Series series) {
  register_series(series);
  return dots(xy, [series](const Frame& /*frame*/, Eigen::Index /*i*/) { return series.color; });
}

Plot& Plot::points_by_label(const Eigen::MatrixXd& xy, const Eigen::VectorXi& labels) {
  require_size(labels.size(), xy.rows());
  return dots(xy,
              [labels](const Frame& /*frame*/, Eigen::Index i) { return series_color(labels[i]); });
}

Plot& Plot::points_by_value(const Eigen::MatrixXd& xy, const Eigen::VectorXd& values) {
  require_size(values.size(), xy.rows());
  for (const double value : values) colors_.include(value);
  return dots(xy, [values, palette = heat_palette()](const Frame& frame, Eigen::Index i) {
    const int index = shade(frame.color(values[i]));
    return index < 0 ? series_color(-1) : palette[index];
  });
}

Plot& Plot::markers(const Eigen::MatrixXd& xy, Series series) {
  include(xy);
  if (series.color.empty()) series.color = "#1c1f24";
  register_series(series);
  layers_.emplace_back([xy, series](Canvas& canvas, const Frame& frame) {
    const auto at = [&](Eigen::Index i) { return Point{frame.x(xy(i, 0)), frame.y(xy(i, 1))}; };
    std::vector<std::vector<Point>> marks;
    for (const Eigen::Index i : thin_points(xy.rows(), at, frame.area)) marks.push_back({at(i)});
    canvas.lines(marks, {"white", 9.5});
    canvas.lines(marks, {series.color, 6.5});
  });
  return *this;
}

Plot& Plot::names(const Eigen::MatrixXd& xy, std::vector<std::string> texts) {
  include(xy);
  padding_ = 0.12;
  layers_.emplace_back([xy, all = std::move(texts)](Canvas& canvas, const Frame& frame) {
    constexpr double kRoom = 120;
    constexpr double kHeight = 12;
    std::vector<Area> taken;
    for (Eigen::Index i = 0; i < std::min(xy.rows(), std::ssize(all)); ++i) {
      const Point at{frame.x(xy(i, 0)), frame.y(xy(i, 1))};
      Area box{at.x + 6, at.y, std::min(text_width(all[i]), kRoom), kHeight};
      const auto covers = [&](const Area& other) {
        return box.left < other.right() && other.left < box.right() &&
               std::abs(box.top - other.top) < kHeight;
      };
      for (int move = 1; move <= 40 && std::ranges::any_of(taken, covers); ++move) {
        box.top += (move % 2 == 0 ? -move : move) * kHeight / 4;
      }
      taken.push_back(box);
      canvas.line(at, {box.left - 1, box.top}, {"#bbbbbb", 0.7});
      canvas.text({box.left, box.top}, all[i], {.room = kRoom});
    }
  });
  return *this;
}

Plot& Plot::heat_map(const Eigen::MatrixXd& values, Range x, Range y) {
  include(Eigen::Vector2d(x.low, x.high), Eigen::Vector2d(y.low, y.high));
  padding_ = 0;
  const Eigen::MatrixXd cells = coarsened(values, 200);
  for (const double value : cells.reshaped()) colors_.include(value);
  layers_.emplace_back([cells, x, y](Canvas& canvas, const Frame& frame) {
    std::vector<int> indices;
    for (Eigen::Index j = cells.cols() - 1; j >= 0; --j) {
      for (const double value : cells.col(j)) indices.push_back(shade(frame.color(value)));
    }
    const Point corner{frame.x(x.low), frame.y(y.high)};
    canvas.pixels({corner.x, corner.y, frame.x(x.high) - corner.x, frame.y(y.low) - corner.y},
                  indices, cells.rows(), heat_palette());
  });
  return *this;
}

}  // namespace example
