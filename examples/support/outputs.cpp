#include "support/outputs.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <iostream>
#include <random>
#include <stdexcept>
#include <system_error>

namespace example {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const fs::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

/// Holds back the signals that would end the program, and raises them at the end of its scope.
class HeldSignals {
 public:
  HeldSignals() {
    pending_ = 0;
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
      previous_[i] = std::signal(kSignals[i], [](int signal) { pending_ = signal; });
      if (previous_[i] == SIG_IGN) std::signal(kSignals[i], SIG_IGN);
    }
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
    if (pending_ != 0) std::raise(pending_);
  }

  static bool interrupted() { return pending_ != 0; }

 private:
#ifdef _WIN32
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGBREAK};
#else
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
#endif
  static inline volatile std::sig_atomic_t pending_ = 0;
  std::array<void (*)(int), kSignals.size()> previous_{};
};

/// A hidden folder, removed at the end of its scope. It lies beside the outputs because only a
/// rename within one file system is atomic.
struct Staging {
  explicit Staging(const fs::path& folder) {
    std::error_code error;
    do {
      path = folder / (".partial-" + std::to_string(std::random_device()()));
    } while (!fs::create_directory(path, error) && !error);
    if (error) throw std::system_error(error, "cannot write " + folder.string());
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

Outputs::Outputs(const fs::path& folder, std::vector<std::string> inputs)
    : folder_(folder.empty() ? "." : folder), inputs_(std::move(inputs)) {
  fs::path existing = fs::absolute(folder_);
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing)) refuse_to_write(folder_, ENOTDIR);
  const HeldSignals signals;
  const Staging trial(existing);  // Fails now, rather than after a long fit.
}

void Outputs::add(const std::string& name, Writer writer) {
  files_.emplace_back(name, std::move(writer));
}

void Outputs::add(const std::string& name, std::string contents) {
  add(name, [text = std::move(contents)](std::ostream& out) { out << text; });
}

void Outputs::write() const {
  fs::create_directories(folder_);  // First, since "new/../input.csv" resolves only once it exists.
  for (const auto& file : files_) {
    const fs::path path = folder_ / file.first;
    if (fs::is_directory(path)) refuse_to_write(path, EISDIR);
    for (const std::string& input : inputs_) {
      if (std::error_code absent; fs::equivalent(path, input, absent)) {
        throw std::runtime_error("writing " + path.string() + " would overwrite the input " +
                                 input + "; choose another output folder");
      }
    }
  }
  {
    const HeldSignals signals;
    const Staging staging(folder_);
    for (const auto& [name, writer] : files_) {
      std::ofstream file(staging.path / name, std::ios::binary);
      writer(file);
      file.close();
      if (!file) refuse_to_write(folder_ / name, errno);
      if (HeldSignals::interrupted()) refuse_to_write(folder_ / name, EINTR);
    }
    move_into_place(staging.path);
  }
  for (const auto& file : files_) {
    std::cout << "Wrote " << (folder_ / file.first).lexically_normal().string() << '\n';
  }
}

void Outputs::move_into_place(const fs::path& staging) const {
  std::vector<std::pair<fs::path, fs::path>> moves;
  const auto move = [&](const fs::path& from, const fs::path& to) {
    fs::rename(from, to);
    moves.emplace_back(from, to);
  };
  try {
    for (const auto& file : files_) {
      const fs::path path = folder_ / file.first;
      if (fs::exists(fs::symlink_status(path))) move(path, staging / (file.first + ".replaced"));
      move(staging / file.first, path);
    }
  } catch (const fs::filesystem_error&) {
    std::error_code ignored;
    for (; !moves.empty(); moves.pop_back()) {
      fs::rename(moves.back().second, moves.back().first, ignored);
    }
    throw;
  }
}

}  // namespace example
