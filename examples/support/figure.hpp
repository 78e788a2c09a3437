#pragma once

#include <Eigen/Core>
#include <functional>
#include <string>
#include <vector>

#include "support/figure/canvas.hpp"
#include "support/figure/plot.hpp"

namespace example {

/// The grid of a figure. Sizes are in pixels.
struct Grid {
  int columns = 0;  ///< 0 puts all panels in one row
  double panel_width = 400;
  double panel_height = 330;
};

/// A titled grid of panels, filled row by row and saved as SVG. Any text is safe to pass, values
/// that are not finite are left out, and the file's size does not grow with the number of points.
class Figure {
 public:
  explicit Figure(std::string title, const Grid& grid = {});

  /// Adds a panel with axes: `figure.plot({.title = "Loss"}).line(x, y)`.
  Plot& plot(const Axes& axes);

  /// Adds the columns of `signals` one above the other, each scaled to its own range. The row grows
  /// taller to fit up to 64 of them.
  void traces(const std::string& title, const Eigen::MatrixXd& signals,
              const std::vector<std::string>& names = {});

  /// Adds nodes on a circle, joined by the nonzero entries above the diagonal of `weights`: blue
  /// if positive, red if negative, and thicker if larger. The 500 largest are drawn.
  void network(const std::string& title, const Eigen::MatrixXd& weights,
               const std::vector<std::string>& names = {});

  /// Adds a sheet of grey tiles, one for each row of `images`, which holds it row by row with
  /// `width` pixels to a row. Zero is mid-grey, and each tile has full contrast. Without
  /// `per_line`, the sheet takes the shape of the panel.
  void tiles(const std::string& title, const Eigen::MatrixXd& images, Eigen::Index width,
             Eigen::Index per_line = 0);

  /// The figure as an SVG document.
  std::string svg() const;

 private:
  struct Panel {
    std::string title;
    double height;
    std::function<void(Canvas&, const Area&)> draw;
  };

  std::string title_;
  Grid grid_;
  std::vector<Panel> panels_;
};

}  // namespace example
