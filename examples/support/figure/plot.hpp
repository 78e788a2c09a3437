#pragma once

#include <Eigen/Core>
#include <functional>
#include <string>
#include <vector>

#include "support/figure/canvas.hpp"
#include "support/figure/scale.hpp"

namespace example {

/// The titles and scales of a plot. Its ranges follow from what is drawn in it.
struct Axes {
  std::string title{};
  std::string x_label{};
  std::string y_label{};
  bool log_x = false;
  bool log_y = false;
  bool equal_scale = false;  ///< a unit is as long on both axes, so circles stay round
};

/// How a series looks.
struct Series {
  std::string name{};   ///< its entry in the legend, if any
  std::string color{};  ///< such as "white" or `series_color(2)`; by default the next in turn
  bool dashed = false;
};

/// A panel with axes. Each call draws on top of the earlier ones.
class Plot {
 public:
  explicit Plot(Axes axes) : axes_(std::move(axes)) {}

  /// A line through the points, which are marked if they are few.
  Plot& line(const Eigen::VectorXd& x, const Eigen::VectorXd& y, Series series = {});
  /// Points with whiskers from y - error to y + error.
  Plot& error_bars(const Eigen::VectorXd& x, const Eigen::VectorXd& y, const Eigen::VectorXd& error,
                   Series series = {});
  /// Bars at x = 1, 2, ...
  Plot& bars(const Eigen::VectorXd& heights, Series series = {});
  /// Writes `names` at x = 1, 2, ... in place of numbers.
  Plot& categories(std::vector<std::string> names);

  /// The first two columns of `xy` as points.
  Plot& points(const Eigen::MatrixXd& xy, Series series = {});
  /// The same, coloured by label; negative labels are grey.
  Plot& points_by_label(const Eigen::MatrixXd& xy, const Eigen::VectorXi& labels);
  /// The same, coloured by value, with a colour bar.
  Plot& points_by_value(const Eigen::MatrixXd& xy, const Eigen::VectorXd& values);
  /// The same as large dots that stand out, for a few points such as centres.
  Plot& markers(const Eigen::MatrixXd& xy, Series series = {});
  /// Writes a name beside each point, or as near as it can without covering an earlier name.
  Plot& names(const Eigen::MatrixXd& xy, std::vector<std::string> texts);

  /// Covers the rectangle `x` by `y` with cells, with a colour bar. `values(i, j)` belongs to the
  /// i-th x and the j-th y, both rising.
  Plot& heat_map(const Eigen::MatrixXd& values, Range x, Range y);

  void draw(Canvas& canvas, const Area& area) const;

 private:
  /// The inside of the axes.
  struct Frame {
    Area area;
    Scale x;
    Scale y;
    Scale color;  ///< from 0 to 1
  };

  void include(const Eigen::VectorXd& x, const Eigen::VectorXd& y);
  void include(const Eigen::MatrixXd& xy);
  void register_series(Series& series);
  Plot& dots(const Eigen::MatrixXd& xy,
             std::function<std::string(const Frame&, Eigen::Index)> color);

  Frame frame_in(const Area& area) const;
  void draw_axes(Canvas& canvas, const Area& area, const Frame& frame) const;
  void draw_color_bar(Canvas& canvas, const Frame& frame) const;
  std::vector<Point> legend_places(double width) const;

  Axes axes_;
  Range x_;
  Range y_;
  Range colors_;
  double padding_ = 0.04;
  std::ptrdiff_t colors_used_ = 0;
  std::vector<Series> legend_;
  std::vector<std::string> categories_;
  std::vector<std::function<void(Canvas&, const Frame&)>> layers_;
};

}  // namespace example
