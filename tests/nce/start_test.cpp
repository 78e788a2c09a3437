// Models on which a careless start, or plain noise, ends far from the optimum.
#include "nce/known_models.hpp"
#include "unnorm/engine/start/location_scale.hpp"

namespace unnorm::test::nce_start {

using Eigen::MatrixXd;

TEST_CASE("locations and scales are known by their symmetries", "[nce]") {
  const AnyModel<double> model = model_of(3, 6, [](auto& t, auto& x) {
    return -square((x[0] - t[0]) / t[1]) - square(x[1] - t[2]) / exp(t[3]) - t[4] * abs(x[2]) +
           t[5] * cos(x[2]);
  });
  Block<double> data(kBlockRows, 3);
  Random(0).fill_normal(data);
  for (Index i = 0; i < kBlockRows; ++i) data.row(i) << 1e9 + data(i, 0), 1e-6 * data(i, 1), 50;
  const detail::Suggestions found =
      detail::LocationScaleFinder<double>(model, detail::copy_points<double>(data, 1)).find();
  CHECK(found[0].value_or(0) == Approx(1e9).margin(0.3).epsilon(0));
  CHECK(found[1].value_or(0) == Approx(1).margin(0.3));
  CHECK(found[2].value_or(1) == Approx(0).margin(3e-7));
  CHECK(found[3].value_or(0) == Approx(std::log(1e-12)).margin(0.6));
  CHECK_FALSE(found[5].has_value());
}

TEST_CASE("the default start fits ten variables, each in units of its own", "[nce][slow]") {
  const MatrixXd plain = normal_draws(1000, 10);
  MatrixXd data = plain;
  const auto scale = [](Index j) { return std::pow(10.0, j - 5); };
  for (Index j = 0; j < 10; ++j) data.col(j) = plain.col(j).array() * scale(j) + 100.0 * j;
  const auto model = model_of(10, 20, [](auto& t, auto& x) {
    Var total = 0;
    for (Index j = 0; j < 10; ++j) total -= square((x[j] - t[j]) / t[10 + j]) / 2;
    return total;
  });
  const auto fit = fit_nce(model, data);
  for (Index j = 0; j < 10; ++j) {
    CHECK((fit.parameters[j] - 100.0 * j) / scale(j) == Approx(plain.col(j).mean()).margin(0.03));
    CHECK(fit.parameters[10 + j] / scale(j) == Approx(plain_deviation(plain.col(j))).margin(0.03));
  }
}

TEST_CASE("far noise does not wall in a polynomial of high degree", "[nce]") {
  const auto wells = [](double x) { return -0.5 * std::pow(x * (x * x - 4), 2); };
  const MatrixXd data =
      draws(2000, 1, [&](Random& r) { return draw_by_rejection(r, -3, 3, wells); });
  const auto model = model_of(1, 6, [](auto& t, auto& x) {
    Var total = 0;
    for (Index k = 5; k >= 0; --k) total = (total + t[k]) * x[0];
    return total;
  });
  const auto fit = fit_nce(model, data);
  CHECK(fit.parameters[1] == Approx(-8).epsilon(0.12));
  CHECK(fit.parameters[5] == Approx(-0.5).epsilon(0.12));
  CHECK(integral(fit, -4, 4) == Approx(1).margin(0.01));
}

TEST_CASE("the default start fits a mixture whose weight is a plain share", "[nce][slow]") {
  const MatrixXd data = draws(1000, 1, [](Random& r) {
    return r.uniform() < 0.3 ? -20 + 5 * r.normal() : 50 + 10 * r.normal();
  });
  const auto model = model_of(1, 5, [](auto& t, auto& x) {
    const auto part = [&](Index k) {
      return exp(-square((x[0] - t[k]) / t[k + 2]) / 2) / t[k + 2];
    };
    return log(t[0] * part(1) + (1 - t[0]) * part(2));
  });
  const auto fit = fit_nce(model, data, {.noise_ratio = 30});
  CHECK(std::min(fit.parameters[1], fit.parameters[2]) == Approx(-20).margin(1.5));
  CHECK(std::max(fit.parameters[1], fit.parameters[2]) == Approx(50).margin(1.5));
}

TEST_CASE("the default start finds a small peak on a background", "[nce]") {
  const auto shape = [](double x) {
    return std::log(std::exp(-x / 30) + 0.02 * std::exp(-std::pow(x - 125, 2) / 8)) + 3;
  };
  const auto model = model_of(1, 4, [](auto& t, auto& x) {
    return log(exp(-x[0] / t[0]) + t[1] * exp(-square((x[0] - t[2]) / t[3]) / 2));
  });
  const MatrixXd data = draws(
      5000, 1, [&](Random& r) { return draw_by_rejection(r, 100, 160, shape); }, GENERATE(0, 1, 2));
  const auto fit =
      fit_nce(model.with_support(ProductSet(1, Domain::reals(100, 160))), data, {.noise_ratio = 8});
  CHECK(fit.parameters[2] == Approx(125).margin(1));
  CHECK(fit.parameters[3] == Approx(2).margin(0.7));
}

TEST_CASE("default noise follows two modes in each of many variables", "[nce]") {
  const auto well = [](double x) { return -2 * std::pow(x * x - 1, 2); };
  const MatrixXd data =
      draws(1000, 10, [&](Random& r) { return draw_by_rejection(r, -3, 3, well); });
  const auto model = model_of(10, 2, [](auto& t, auto& x) {
    Var total = 0;
    for (Index j = 0; j < 10; ++j) total += t[0] * square(x[j]) + t[1] * pow(x[j], 4);
    return total;
  });
  const auto fit = fit_nce(model, data, {.noise_ratio = 20});
  double one_variable = 0;
  for (int step = -300; step < 300; ++step) {
    const double square = std::pow(0.01 * step, 2);
    one_variable += 0.01 * std::exp(square * (fit.parameters[0] + fit.parameters[1] * square));
  }
  CHECK(fit.log_partition == Approx(10 * std::log(one_variable)).margin(0.03).epsilon(0));
  CHECK(infer(fit, data).effective_noise_size > 8000);
}

TEST_CASE("a constant term does not drown the rest of ln φ", "[nce]") {
  const MatrixXd plain = normal_draws(500);
  const auto model =
      model_of(1, 3, [](auto& t, auto& x) { return t[2] - square((x[0] - t[0]) / t[1]) / 2; });
  const auto fit = fit_nce(model, plain.array() + 1e9, {.noise_ratio = 50});
  CHECK(fit.parameters[1] == Approx(plain_deviation(plain)).margin(0.02));
}

}  // namespace unnorm::test::nce_start
