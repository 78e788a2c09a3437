// Autoencoders, plain and variational: fit_autoencoder and fit_vae.
#pragma once

#include "unnorm/autoencoder/fit.hpp"
