#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

namespace lora::evaluator {

namespace fs = std::filesystem;

/// Refuses a file that cannot be read or has more than `max_bytes`, and names the cause.
std::string read_file(const fs::path& path, size_t max_bytes = size_t{1} << 26);

/// A reader sees the old text or the new, never a part. Refuses with the system's reason.
void write_atomically(const fs::path& path, std::string_view text);

/// A file that grows by whole records, each of which survives a kill of the process.
class Journal {
 public:
  /// Drops what the file has after its first `kept` bytes.
  Journal(fs::path path, size_t kept);

  /// Refuses with the system's reason.
  void append(std::string_view record);

 private:
  fs::path path_;
  std::ofstream file_;
};

/// Keeps other runs away from a path, until this object or the process ends.
class Claim {
 public:
  /// Refuses if another run has it.
  explicit Claim(const fs::path& claimed);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

 private:
  fs::path lock_;
  int descriptor_ = -1;
};

/// A new private folder for temporary files, removed with this object. Build tools pass paths
/// through a shell, so they work here and not under a path that the user chose.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace lora::evaluator
