// Saving and loading fits. docs/saving.md describes the format.
#pragma once

#include <any>
#include <span>
#include <vector>

#include "unnorm/archive/kinds.hpp"
#include "unnorm/npy/files.hpp"

namespace unnorm {

/// The version of the format that `save` writes. `load` reads this one and all before it.
inline constexpr int kFormatVersion = 1;

namespace detail {

template <class Fit>
void save_fit(const Fit& fit, const Destination& to);
template <class Fit>
Fit load_fit(const Source& from, std::span<const std::any> given);

/// A fit is stored with its model as an AnyModel, so that its list is compiled once.
template <class Fit>
struct Erasure {
  using Erased = Fit;
  static const Fit& erase(const Fit& fit) { return fit; }
  static Fit restore(Fit fit, const Source&) { return fit; }
};

template <template <class> class Fit, Model M>
struct Erasure<Fit<M>> {
  using Any = AnyModel<typename M::Scalar>;
  using Erased = Fit<Any>;
  static Erased erase(const Fit<M>& fit) { return with_model(Any(model_of(fit)), fit); }

  static Fit<M> restore(Erased fit, const Source& from) {
    if constexpr (std::same_as<M, Any>) {
      return fit;
    } else {
      const Any any = model_of(fit);
      const M* model = any.template target<M>();
      if (model == nullptr) {
        from.check().fail(FileProblem::other_kind,
                          "holds a fit of another type of model; a fit of AnyModel opens all");
      }
      return with_model(*model, std::move(fit));
    }
  }

  static const auto& model_of(const auto& fit) {
    if constexpr (requires { fit.model; }) {
      return fit.model;
    } else {
      return fit.fit.model;
    }
  }
};

template <class Part>
std::any as_given(const Part& part) {
  if constexpr (Model<Part>) {
    return AnyModel<typename Part::Scalar>(part);
  } else {
    return AnyNoise<typename Part::Scalar>(part);
  }
}

}  // namespace detail

/// Writes a fit as a NumPy .npz archive, to a path or a binary stream. A file is replaced whole or
/// not at all. Throws FileError if it cannot be written.
template <detail::Storable Fit>
void save(const Fit& fit, const Destination& to) {
  detail::save_fit(detail::Erasure<Fit>::erase(fit), to);
}

/// Reads a fit that `save` wrote, from a path or a binary stream. A model or noise that was written
/// by hand is passed in again. Throws FileError if the file is cut, altered, foreign or newer, or
/// holds another kind of fit.
template <detail::Storable Fit, class... Parts>
requires((Model<Parts> || Noise<Parts>)&&...) Fit
    load(const Source& from, const Parts&... by_hand) {
  using Erasure = detail::Erasure<Fit>;
  const std::vector<std::any> given{detail::as_given(by_hand)...};
  return Erasure::restore(detail::load_fit<typename Erasure::Erased>(from, given), from);
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/archive/anomaly_detector.hpp"
#include "unnorm/archive/cluster_fits.hpp"
#include "unnorm/archive/contrastive_fits.hpp"
#include "unnorm/archive/linear_fits.hpp"
#include "unnorm/archive/network_fits.hpp"
#include "unnorm/archive/ratio_fit.hpp"
#include "unnorm/archive/save_impl.hpp"
#include "unnorm/archive/word_fits.hpp"
#endif
