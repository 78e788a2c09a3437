#include "archive/catalogue.hpp"
#include "support/catch.hpp"

namespace unnorm::test {
namespace specimens {

using Rows = const Eigen::MatrixXd&;

class Collector {
 public:
  std::vector<Specimen> all;

  /// fit(data) makes the fit. results(fit, rows) and drawn(fit, data) call its functions.
  template <class Make, class Apply, class Draw>
  void add(const std::string& name, Rows data, Make fit, Apply results, Draw drawn) {
    using Fit = decltype(fit(data));
    const auto outcome = [=](const Fit& of) {
      return Outcome{saved(of), results(of, data), drawn(of, data)};
    };
    all.push_back(
        {name, data, [=] { return outcome(fit(data)); },
         [=](const std::string& bytes) { return outcome(loaded<Fit>(bytes)); },
         [=](const std::string& bytes, Rows rows) { return results(loaded<Fit>(bytes), rows); }});
  }

  template <class Make, class Apply>
  void add(const std::string& name, Rows data, Make fit, Apply results) {
    add(name, data, fit, results, [](const auto&, Rows) { return Results(); });
  }

  /// Without `is_fitted` it takes no step, for a model that is stored only for its own sake.
  template <Real S>
  void nce(const std::string& name, const AnyModel<S>& model, Rows data,
           std::optional<NoiseSource<S>> noise = {}, bool is_fitted = true) {
    const auto fit = [=](Rows X) {
      if (!is_fitted)
        return NceFit<AnyModel<S>>{
            model, 0.3 * normal_matrix(model.parameter_count(), 1, 1), 1, {}, noise};
      return noise ? fit_nce(model, X, *noise) : fit_nce(model, X);
    };
    const auto results = [](const NceFit<AnyModel<S>>& of, Rows X) {
      const auto* own = of.noise ? std::get_if<AnyNoise<S>>(&*of.noise) : nullptr;
      return Results(of.log_density(X), own != nullptr ? log_density(*own, X) : Vector<S>());
    };
    add(name, data, fit, results, [=](const NceFit<AnyModel<S>>& of, Rows X) {
      const auto* own = of.noise ? std::get_if<AnyNoise<S>>(&*of.noise) : nullptr;
      if (!is_fitted) return Results(own != nullptr ? sample(*own, 5) : Matrix<S>());
      return Results(infer(of, X).covariance,
                     detail::is_declared(of.support) ? of.sample(5, 1) : Matrix<S>());
    });
  }
};

Eigen::MatrixXd uniform_matrix(Index rows, Index columns) {
  Eigen::MatrixXd X(rows, columns);
  Random(1).fill_uniform(X);
  return X;
}

/// A formula with every operation.
AutodiffModel<double> all_operations() {
  return autodiff_model(
             2, 2,
             [](const auto& theta, const auto& x) {
               const Var a = theta[0] * x[0];
               const Var b = theta[1] - x[1];
               const Var c = 1 + abs(b);
               return where(a < b, max(a, b), min(a, b)) + where(a <= 0, sign(a), floor(b)) +
                      where(a == b, a, a / c) + sqrt(c) + pow(c, a) + exp(a) + expm1(b) + log(c) +
                      log1p(c) + sin(a) * cos(b) + atan2(a, c) + tanh(a) + sigmoid(b) +
                      softplus(a) + erf(a) + erfc(b) + lgamma(c) + log_sum_exp(theta + x);
             })
      .with_names({"a", "β"})
      .with_start(Eigen::Vector2d(1, 2));
}

void add_models(Collector& fits) {
  const Eigen::MatrixXd X = correlated_matrix(200, 2, 1);
  const Eigen::MatrixXd shares = uniform_matrix(200, 2);
  const Eigen::MatrixXd bits = (uniform_matrix(200, 3).array() < 0.4).cast<double>();
  const Eigen::MatrixXd positive = -shares.array().log();
  const GaussianModel<double> gaussian(2);
  const auto linear = [](Index d, const Support& support) {
    return autodiff_model(d, 1, [](const auto& theta, const auto& x) { return theta[0] * x[0]; })
        .with_support(support);
  };
  const Eigen::Vector2d ones(1, 1);
  fits.nce<double>("gaussian", gaussian, X);
  fits.nce<float>("gaussian_float", GaussianModel<float>(2, {.edges = Graph::empty()}), X,
                  GaussianNoise<double>::fit(X));
  fits.nce<double>("truncated", gaussian.with_support(Box(0 * ones, ones)), shares,
                   UniformNoise<double>(0 * ones, ones));
  fits.nce<double>("gamma",
                   autodiff_model(2, 2,
                                  [](const auto& theta, const auto& x) {
                                    return theta[0] * log(x[0]) - theta[1] * x.sum();
                                  })
                       .with_support(ProductSet(2, Domain::reals(0))),
                   positive);
  fits.nce<double>("operations", all_operations(), X, ExponentialNoise<double>(ones), false);
  fits.nce<double>("ising", IsingModel<double>(3, {{0, 2}}), 2 * bits.array() - 1,
                   BinaryNoise<double>(Eigen::Vector3d(0.4, 0.5, 0.3), -1, 1));
  fits.nce<double>("potts", PottsModel<double>(3, 2), bits, CategoricalNoise<double>::fit(bits),
                   false);
  fits.nce<double>("spins", IsingModel<double>(3), 2 * bits.array() - 1);
  fits.nce<double>("sphere", linear(3, Sphere(3)),
                   (normal_matrix(200, 3, 2).array() + 1).matrix().rowwise().normalized());
  const Eigen::MatrixXd parts = uniform_matrix(200, 3);
  fits.nce<double>("simplex", linear(3, Simplex(3)),
                   parts.array().colwise() / parts.array().rowwise().sum());
  Eigen::MatrixXd cone = parts;
  cone.col(1) = (cone.col(1).array() - 0.5) * (cone.col(0).array() * cone.col(2).array()).sqrt();
  fits.nce<double>(
      "cone",
      autodiff_model(3, 1,
                     [](const auto& theta, const auto& x) { return -theta[0] * (x[0] + x[2]); })
          .with_support(PositiveDefinite(2)),
      cone);
  fits.nce<double>("rankings", linear(4, Permutations(4, 1)),
                   sample(PermutationNoise<double>(4, 1), 200));
  const Eigen::MatrixXd angles = (0.3 * normal_matrix(200, 1, 3)).unaryExpr([](double t) {
    return t - std::copysign(std::numbers::pi, t);
  });
  fits.nce<double>(
      "circle",
      autodiff_model(1, 1, [](const auto& theta, const auto& x) { return theta[0] * cos(x[0]); })
          .with_support(ProductSet(1, Domain::circle())),
      angles);
  const auto wide = GaussianNoise<double>::fit(2 * X);
  const Eigen::MatrixXd points = sample(wide, 300);
  fits.nce<double>("samples", gaussian, X,
                   NoiseSamples<double>(points, log_density(wide, points), log_density(wide, X)));
  fits.nce<double>("mixture", MixtureModel<double>({gaussian, all_operations()}), X,
                   fit_gaussian_mixture(X, 2).noise(), false);
  fits.nce<double>("laplace", IcaModel<double>(2), X, {}, false);
  fits.nce<double>("softmax", SoftmaxModel<double>(2, 2), bits, {}, false);
  fits.nce<float>("perceptron",
                  Perceptron<float>(2, {.hidden = {3}, .activation = Activation::relu}), X, {},
                  false);
  fits.nce<float>("one_layer", OneLayerModel<float>(2, {.filters = 3}), X, SphereNoise<float>(2),
                  false);
  fits.nce<float>("two_layer", TwoLayerModel<float>(2, {.pools = 3}), X, {}, false);

  const auto unnormalized = [](const auto& fit, Rows rows) {
    return Results(fit.unnormalized_log_density(rows));
  };
  const auto inferred = [](const auto& fit, Rows rows) {
    return Results(infer(fit, rows).covariance, fit.sample(3));
  };
  fits.add(
      "conditional", X,
      [=](Rows rows) { return fit_conditional_nce(gaussian, rows, NoiseScale(0.5)); }, unnormalized,
      inferred);
  fits.add(
      "ranking", X, [=](Rows rows) { return fit_ranking_nce(gaussian, rows, wide); }, unnormalized,
      inferred);
  fits.add(
      "penalty_path", 2 * bits.array() - 1,
      [](Rows rows) { return fit_penalty_path(IsingModel<double>(3), rows); },
      [](const auto& path, Rows rows) {
        return Results(path.fit.unnormalized_log_density(rows), path.parameters, path.best);
      });
  fits.add(
      "inference", X, [=](Rows rows) { return infer(fit_nce(gaussian, rows), rows); },
      [](const Inference& inference, Rows) {
        return Results(inference.intervals(), inference.ncic);
      });
}

void add_linear_fits(Collector& fits) {
  const Eigen::MatrixXd X = correlated_matrix(60, 3, 4);
  const auto coded = [](const auto& fit, Rows rows) {
    return Results(fit.inverse_transform(fit.transform(rows)), fit.transform(rows));
  };
  fits.add(
      "pca", X,
      [](Rows rows) {
        return fit_pca(rows, {.components = 2, .whiten = true, .standardize = true});
      },
      coded);
  fits.add(
      "pca_float", X, [](Rows rows) { return fit_pca(rows.cast<float>()); }, coded);
  fits.add(
      "pca_accumulator", X,
      [](Rows rows) {
        PcaAccumulator sums;
        sums.add(rows);
        return sums;
      },
      [](PcaAccumulator sums, Rows rows) {
        sums.add(rows);
        return Results(sums.covariance());
      });
  fits.add(
      "ica", uniform_matrix(500, 2), [](Rows rows) { return fit_ica(rows); },
      [](const auto& fit, Rows rows) {
        return Results(fit.inverse_transform(fit.transform(rows)), fit.log_density(rows));
      },
      [](const auto& fit, Rows) { return Results(fit.sample(5)); });
  fits.add(
      "sphering", X, [](Rows rows) { return fit_sphering(rows, 2); },
      [](const Sphering& fit, Rows rows) { return Results(fit.transform(rows)); });
  fits.add(
      "logistic", X,
      [](Rows rows) { return fit_logistic(rows, uniform_matrix(60, 1).array() < 0.5); },
      [](const LogisticFit& fit, Rows rows) { return Results(fit.probabilities(rows)); });
  fits.add(
      "kmeans", X, [](Rows rows) { return fit_kmeans(rows, 3); },
      [](const auto& fit, Rows rows) {
        return Results(fit.distances(rows), fit.predict(rows), fit.labels);
      });
  fits.add(
      "dbscan", X, [](Rows rows) { return fit_dbscan(rows, 1, 3); },
      [](const DbscanFit& fit, Rows) { return Results(fit.labels, fit.core); });
  fits.add(
      "gaussian_mixture", X, [](Rows rows) { return fit_gaussian_mixture(rows, 2); },
      [](const auto& fit, Rows rows) {
        return Results(fit.log_density(rows), fit.responsibilities(rows));
      },
      [](const auto& fit, Rows) { return Results(fit.sample(5)); });
  fits.add(
      "neighbors", X, [](Rows rows) { return nearest_neighbors(rows, 2); },
      [](const Neighbors& found, Rows) { return Results(found.indices, found.distances); });
  const auto placed = [](const Embedding& map, Rows rows) { return Results(map.transform(rows)); };
  const auto of_new = [](const Embedding& map, Rows rows) {
    return Results(map.transform(rows.array() + 0.1));
  };
  fits.add(
      "embedding", X,
      [](Rows rows) { return fit_embedding(rows, {.metric = Metric::cosine, .iterations = 20}); },
      placed, of_new);
  fits.add(
      "embedding_wide", normal_matrix(40, 10, 5),
      [](Rows rows) { return fit_embedding(rows.cast<float>(), {.iterations = 20}); }, placed,
      of_new);
}

void add_flexible_fits(Collector& fits) {
  Eigen::MatrixXd X = normal_matrix(300, 2, 6);
  X.col(1) = 0.3 * X.col(1).array() + X.col(0).array().square();
  const auto density = [](const auto& fit, Rows rows) { return Results(fit.log_density(rows)); };
  const auto drawn = [](const auto& fit, Rows) { return Results(fit.sample(5, 1)); };
  const auto transformed = [](const auto& fit, Rows rows) { return Results(fit.transform(rows)); };
  const FlowOptions brief{.hidden = {4}, .components = 2, .max_epochs = 20};
  fits.add(
      "flow", X, [=](Rows rows) { return fit_flow(rows, brief); },
      [](const auto& fit, Rows rows) {
        return Results(fit.log_density(rows), fit.transform(rows));
      },
      drawn);
  fits.nce<double>("flow_noise",
                   NeuralEnergy<double>(GaussianNoise<float>::fit(X), {.hidden = {3}}), X,
                   fit_flow(X, brief).noise(), false);
  fits.add(
      "neural_density", X,
      [](Rows rows) {
        return fit_neural_density(rows,
                                  {.max_iterations = 50, .hidden = {4}, .base_components = 1});
      },
      density, drawn);
  fits.add(
      "autoencoder", X,
      [](Rows rows) { return fit_autoencoder(rows, 1, {.hidden = {4}, .max_epochs = 20}); },
      [](const auto& fit, Rows rows) {
        return Results(fit.transform(rows), fit.reconstruction_error(rows));
      });
  fits.add(
      "vae", X, [](Rows rows) { return fit_vae(rows, 1, {.hidden = {4}, .max_epochs = 20}); },
      transformed,
      [](const auto& fit, Rows rows) {
        return Results(fit.sample(5), fit.elbo(rows), fit.log_likelihood(rows, 2));
      });
  fits.add(
      "nonlinear_ica", X,
      [](Rows rows) { return fit_nonlinear_ica(rows, 4, {.hidden = {4}, .max_epochs = 3}); },
      transformed);

  Eigen::MatrixXd table(120, 4);
  table << X.topRows(120), (3 * uniform_matrix(120, 1)).array().floor(), Eigen::VectorXd::Ones(120);
  table.col(0) = table.col(0).cwiseMax(0);
  fits.add(
      "anomaly", table, [](Rows rows) { return fit_anomaly_detector(rows); },
      [](const AnomalyDetector& fit, Rows rows) {
        return Results(fit.score(rows), fit.score(1.5 * rows), fit.noise_score(rows),
                       fit.threshold(0.1));
      });
  const auto ratio = [](const DensityRatioFit& fit, Rows rows) {
    return Results(fit.log_ratio(rows), fit.divergence);
  };
  fits.add(
      "ratio", X,
      [](Rows rows) { return fit_density_ratio(rows, normal_matrix(300, 2, 7), {.bridges = 1}); },
      ratio);
  fits.add(
      "ratio_of_codes", (6 * uniform_matrix(600, 1)).array().floor(),
      [](Rows rows) {
        return fit_density_ratio(rows, rows.unaryExpr([n = std::make_shared<int>()](double x) {
                                             return (x == 1 || x == 4) && ++*n % 8 > 0 ? x + 1 : x;
                                           })
                                           .eval());
      },
      ratio);
  fits.add(
      "ratio_by_networks", uniform_matrix(4000, 2),
      [](Rows rows) {
        Eigen::MatrixXd striped = rows;
        striped.col(1) = (rows.col(1) + 0.07 * (25 * rows.col(0)).array().sin().matrix())
                             .unaryExpr([](double y) {
                               return std::floor(4 * y) / 4 + std::fmod(4 * y + 4, 1) / 8;
                             });
        return fit_density_ratio(striped, rows.colwise().reverse(), {.bridges = 1});
      },
      ratio);
  fits.add(
      "ratio_of_model", X,
      [](Rows rows) {
        return fit_density_ratio(GaussianModel<double>(2), rows, normal_matrix(300, 2, 7),
                                 {.bridges = 2});
      },
      ratio);
}

void add_word_fits(Collector& fits) {
  const auto corpus = [] {
    std::string text;
    for (int i = 0; i < 12; ++i) text += "the cat sat on the mat\nthe dog ate the café\n";
    std::istringstream stream(text);
    return read_corpus(stream);
  };
  const Eigen::MatrixXd none = Eigen::MatrixXd::Zero(1, 1);
  fits.add(
      "word_vectors", none, [=](Rows) { return fit_word_vectors(corpus(), {.dimension = 5}); },
      [](const WordVectors& fit, Rows) {
        return Results(fit.similarity("cat", "café"), fit.nearest("dog", 2).at(1).similarity);
      });
  fits.add(
      "language_model", none,
      [=](Rows) {
        return fit_language_model(
            corpus(), {.before = 2, .after = 1, .dimension = 5, .negatives = 4, .max_epochs = 3});
      },
      [=](const LanguageModel& fit, Rows) {
        return Results(fit.probabilities({"the"}, {"sat"}), fit.perplexity(corpus()));
      });
}

}  // namespace specimens

const std::vector<Specimen>& catalogue() {
  static const std::vector<Specimen> kAll = [] {
    specimens::Collector fits;
    specimens::add_models(fits);
    specimens::add_linear_fits(fits);
    specimens::add_flexible_fits(fits);
    specimens::add_word_fits(fits);
    return fits.all;
  }();
  return kAll;
}

TEST_CASE("Every kind of fit comes back with the same bits from each of its functions", "[slow]") {
  for (const Specimen& specimen : catalogue()) {
    INFO(specimen.name);
    Outcome before{"", Results(), Results()};
    Outcome after = before;
    CHECK_NOTHROW(after = specimen.reload((before = specimen.fit()).bytes));
    CHECK(after.results.values == before.results.values);
    CHECK(after.drawn.values == before.drawn.values);
    CHECK((after.bytes == before.bytes));
  }
}

}  // namespace unnorm::test
