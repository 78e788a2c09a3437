// The panels of a figure that are not plots.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "support/figure.hpp"
#include "support/figure/colors.hpp"
#include "support/figure/thinning.hpp"

namespace example {
namespace {

/// The first `count` names, with numbers for those not given.
std::vector<std::string> names_or_numbers(std::vector<std::string> names, Eigen::Index count) {
  while (std::ssize(names) < count) names.push_back(std::to_string(names.size() + 1));
  names.resize(count);
  return names;
}

double room_for(const std::vector<std::string>& names) {
  double room = 0;
  for (const std::string& name : names) room = std::max(room, text_width(name));
  return std::min(room, 90.0);
}

std::string title_of_part(const std::string& title, Eigen::Index shown, Eigen::Index total) {
  if (shown == total) return title;
  return title + " (" + std::to_string(shown) + " of " + std::to_string(total) + ")";
}

struct Edge {
  Eigen::Index from;
  Eigen::Index to;
  double weight;
};

/// The edges, strongest first.
std::vector<Edge> edges_of(const Eigen::MatrixXd& weights) {
  std::vector<Edge> edges;
  for (Eigen::Index j = 0; j < weights.cols(); ++j) {
    for (Eigen::Index i = 0; i < j; ++i) {
      if (std::isnormal(weights(i, j))) edges.push_back({i, j, weights(i, j)});
    }
  }
  std::stable_sort(edges.begin(), edges.end(), [](const Edge& a, const Edge& b) {
    return std::abs(a.weight) > std::abs(b.weight);
  });
  return edges;
}

}  // namespace

void Figure::traces(const std::string& title, const Eigen::MatrixXd& signals,
                    const std::vector<std::string>& names) {
  const Eigen::Index count = std::min<Eigen::Index>(signals.cols(), 64);
  const Eigen::Index length = signals.rows();
  const std::vector<std::string> labels = names_or_numbers(names, count);
  const double room = room_for(labels);
  const Scale x({1, static_cast<double>(length)}, room + 8, grid_.panel_width - 30);

  // Thinned at once, with heights from 0 to 1, so that a long recording is not copied.
  std::vector<std::vector<std::vector<Point>>> lines;
  for (Eigen::Index j = 0; j < count; ++j) {
    Range range;
    for (const double value : signals.col(j)) range.include(value);
    const Scale y(range, 0.94, 0.06);
    lines.push_back(thin_line(length, [&](Eigen::Index i) {
      return Point{x(static_cast<double>(i + 1)), y(signals(i, j))};
    }));
  }
  const auto draw = [=](Canvas& canvas, const Area& area) {
    const double axis = area.bottom() - 20;
    const double lane = (axis - 4 - area.top) / static_cast<double>(count);
    for (Eigen::Index j = 0; j < count; ++j) {
      const double top = area.top + static_cast<double>(j) * lane;
      auto strands = lines[j];
      for (std::vector<Point>& strand : strands) {
        for (Point& point : strand) point = {area.left + point.x, top + point.y * lane};
      }
      canvas.lines(strands, {series_color(j % 10), length > 500 ? 0.8 : 1.1});
      canvas.text({area.left + room, top + lane / 2}, labels[j],
                  {.anchor = Anchor::kEnd, .room = room});
    }
    canvas.line({area.left + room + 8, axis}, {area.right() - 16, axis}, {kFrameColor});
    for (const Tick& tick : x.ticks(70)) {
      const double at = area.left + x(tick.value);
      canvas.line({at, axis}, {at, axis + 3}, {kFrameColor});
      canvas.text({at, axis + 12}, tick.label, {.anchor = Anchor::kMiddle});
    }
  };
  const double height = std::max(grid_.panel_height, 60 + 32 * static_cast<double>(count));
  panels_.push_back({title_of_part(title, count, signals.cols()), height, draw});
}

void Figure::network(const std::string& title, const Eigen::MatrixXd& weights,
                     const std::vector<std::string>& names) {
  if (weights.rows() != weights.cols()) {
    throw std::invalid_argument("Figure::network: the weights must be a square matrix");
  }
  std::vector<Edge> edges = edges_of(weights);
  const Eigen::Index total = std::ssize(edges);
  edges.resize(std::min<Eigen::Index>(total, 500));
  const Eigen::Index count = weights.rows();
  const std::vector<std::string> labels = names_or_numbers(names, count);

  const auto draw = [=](Canvas& canvas, const Area& area) {
    const double room = room_for(labels);
    const double radius =
        std::max(std::min(area.width / 2 - room - 12, area.height / 2 - 24), 20.0);
    const auto place = [&](Eigen::Index node, double distance) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(node) / count;
      return Point{area.left + area.width / 2 + distance * std::sin(angle),
                   area.top + area.height / 2 - distance * std::cos(angle)};
    };
    for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
      const double strength = std::abs(edge->weight / edges[0].weight);
      canvas.line(place(edge->from, radius), place(edge->to, radius),
                  {edge->weight > 0 ? kPositiveColor : kNegativeColor, 0.6 + 5 * strength,
                   0.35 + 0.55 * strength});
    }
    for (Eigen::Index node = 0; node < count; node += count / 100 + 1) {
      canvas.lines({{place(node, radius)}}, {"#39465e", count > 30 ? 6.0 : 13.0});
      const Anchor anchor = 2 * node % count == 0 ? Anchor::kMiddle
                            : 2 * node < count    ? Anchor::kStart
                                                  : Anchor::kEnd;
      canvas.text(place(node, radius + 14), labels[node],
                  {.size = count > 30 ? 8.0 : 11.0, .anchor = anchor, .room = room});
    }
  };
  panels_.push_back({title_of_part(title, std::ssize(edges), total), grid_.panel_height, draw});
}

void Figure::tiles(const std::string& title, const Eigen::MatrixXd& images, Eigen::Index width,
                   Eigen::Index per_line) {
  if (width < 1 || images.size() == 0 || images.cols() % width != 0) {
    throw std::invalid_argument("Figure::tiles: each row must hold whole lines of `width` pixels");
  }
  // Large images are sampled, and only as many are shown as the budget of pixels allows.
  const Eigen::Index stride = std::max(width, images.cols() / width) / 257 + 1;
  const Eigen::Index tile_width = (width + stride - 1) / stride;
  const Eigen::Index tile_height = (images.cols() / width + stride - 1) / stride;
  const Eigen::Index count =
      std::min(images.rows(), 200'000 / ((tile_width + 1) * (tile_height + 1)));
  const double shape =
      grid_.panel_width / grid_.panel_height * (tile_height + 1) / (tile_width + 1);
  const Eigen::Index across = std::clamp<Eigen::Index>(
      per_line > 0 ? per_line : std::lround(std::sqrt(count * shape)), 1, count);
  const Eigen::Index sheet_width = across * (tile_width + 1) - 1;
  const Eigen::Index sheet_height = (count + across - 1) / across * (tile_height + 1) - 1;

  std::vector<int> indices(sheet_width * sheet_height, -1);
  for (Eigen::Index k = 0; k < count; ++k) {
    Range range{0, 0};
    for (const double value : images.row(k)) range.include(std::abs(value));
    const Scale grey({-range.high, range.high}, 0, 1);
    const Eigen::Index corner =
        k / across * (tile_height + 1) * sheet_width + k % across * (tile_width + 1);
    for (Eigen::Index i = 0; i < tile_height; ++i) {
      for (Eigen::Index j = 0; j < tile_width; ++j) {
        indices[corner + i * sheet_width + j] = shade(grey(images(k, (i * width + j) * stride)));
      }
    }
  }
  const auto draw = [=](Canvas& canvas, const Area& area) {
    const double zoom = std::min(area.width / sheet_width, area.height / sheet_height);
    canvas.pixels({area.left + (area.width - zoom * sheet_width) / 2, area.top, zoom * sheet_width,
                   zoom * sheet_height},
                  indices, sheet_width, grey_palette());
  };
  panels_.push_back({title_of_part(title, count, images.rows()), grid_.panel_height, draw});
}

}  // namespace example
