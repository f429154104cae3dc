#include "evaluator/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "ir/support.hpp"

namespace lora::evaluator {
namespace {

struct Close {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, Close>;

bool write_and_sync(const fs::path& path, std::string_view text) {
  const File file(std::fopen(path.c_str(), "wbe"));
  return file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
         std::fflush(file.get()) == 0 && (fsync(fileno(file.get())) == 0 || errno == EINVAL);
}

}  // namespace

std::string read_file(const fs::path& path, size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    require(text.size() <= max_bytes, "{} has more than {} bytes", path.string(), max_bytes);
  }
  if (!file || std::ferror(file.get()) != 0) {
    refuse("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return text;
}

void write_atomically(const fs::path& path, std::string_view text) {
  // A rename would replace a link or a device such as /dev/stdout, not what it leads to.
  const bool in_place = fs::is_other(path);
  const fs::path target = in_place ? path : fs::weakly_canonical(path);
  const fs::path written =
      in_place ? path : fs::path(fmt::format("{}.{}.tmp", target.string(), getpid()));
  if (write_and_sync(written, text) &&
      (in_place || std::rename(written.c_str(), target.c_str()) == 0)) {
    return;
  }
  const std::string cause = std::strerror(errno);
  if (!in_place) std::remove(written.c_str());
  refuse("cannot write {}: {}", path.string(), cause);
}

Journal::Journal(fs::path path, size_t kept) : path_(std::move(path)) {
  if (fs::is_regular_file(path_)) fs::resize_file(path_, kept);
  file_.open(path_, std::ios::app);
}

void Journal::append(std::string_view record) {
  if (!(file_ << record << std::flush))
    refuse("cannot write {}: {}", path_.string(), std::strerror(errno));
}

Claim::Claim(const fs::path& claimed) {
  if (fs::is_other(claimed)) return;
  lock_ = fs::weakly_canonical(claimed);
  lock_.replace_filename("." + lock_.filename().string() + ".lock");
  // A run that ends removes its lock, so the one that was opened may no longer be the one in place.
  for (struct stat held{}; held.st_nlink == 0; fstat(descriptor_, &held)) {
    close(descriptor_);
    descriptor_ = open(lock_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) refuse("cannot write {}: {}", claimed.string(), std::strerror(errno));
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      refuse("another search is writing {}", claimed.string());
    }
  }
}

Claim::~Claim() {
  unlink(lock_.c_str());
  close(descriptor_);
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "lora-mcts-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) refuse("cannot make {}: {}", name, std::strerror(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace lora::evaluator
