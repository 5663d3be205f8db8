// Writes a package's folder. Its index lists the files that are ours, and no other is ever replaced or
// removed.
#include <algorithm>

#include "builder/files.hpp"
#include "packager/writers.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace fabricl::packager {
namespace {

namespace fs = std::filesystem;

constexpr const char* kIndex = "PACKAGE.txt";
constexpr std::string_view kFirstLine =
    "fabricl package wrote these files, and will replace them. Format 1.\n";
constexpr size_t kMaxBytes = size_t{1} << 30U;

std::set<std::string> read_index(const fs::path& folder) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return {};
  if (!fs::is_directory(folder))
    throw Error("cannot write a package to {}: it is not a folder", folder.string());
  const std::string text = fs::exists(folder / kIndex) ? builder::read_text(folder / kIndex) : "";
  if (!text.starts_with(kFirstLine.substr(0, kFirstLine.size() - 1)))
    throw Error("{} is not empty, and is not a package. Choose a new folder for the package.",
                folder.string());
  std::set<std::string> names;
  for (const std::string& line : split(text.substr(kFirstLine.size() - 1), '\n')) {
    const fs::path name = fs::path(line).lexically_normal();
    if (name.is_relative() && *name.begin() != "..") names.insert(name);
  }
  return names;
}

void write_index(const fs::path& folder, const std::set<std::string>& names) {
  builder::write_text(folder / kIndex,
                      std::string(kFirstLine) + join({names.begin(), names.end()}, "\n") + '\n');
}

bool holds(const fs::path& file, const std::string& bytes) {
  return fs::is_regular_file(file) && fs::file_size(file) == bytes.size() &&
         read_file(file, kMaxBytes) == bytes;
}

void check_room(const fs::path& folder, const Files& files, const std::set<std::string>& old,
                const builder::Paths& inputs) {
  for (const auto& [name, bytes] : files) {
    if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; }))
      throw Error("{} has a control character in its name, which make and Vivado cannot take. Rename it.",
                  json_string(name));
    if (!old.contains(name) && fs::exists(fs::symlink_status(folder / name)))
      throw Error("{} was not written by fabricl package, so it stays. Move it away.",
                  (folder / name).string());
  }
  for (const fs::path& input : inputs) {
    if (!old.contains(fs::weakly_canonical(input).lexically_relative(fs::weakly_canonical(folder)))) continue;
    throw Error("{} lies in the package that would replace it. Choose another folder.",
                builder::display(input));
  }
}

}  // namespace

void check_folder(const fs::path& folder) { read_index(folder); }

void write_folder(const fs::path& folder, const Files& files, const builder::Paths& inputs) {
  try {
    check_room(folder, files, read_index(folder), inputs);
    fs::create_directories(folder);
    const builder::FileLock lock(folder);
    const std::set<std::string> old = read_index(folder);
    std::set<std::string> names;
    for (const auto& entry : files) names.insert(entry.first);
    // First, so that a run that is cut short leaves a package that the next one can replace.
    std::set<std::string> both = old;
    both.insert(names.begin(), names.end());
    write_index(folder, both);

    // No file is replaced until all are written.
    std::deque<tools::OutputFile> drafts;
    for (const auto& [name, bytes] : files) {
      if (holds(folder / name, bytes)) continue;
      fs::create_directories((folder / name).parent_path());
      drafts.emplace_back(folder / name).write(bytes);
    }
    for (tools::OutputFile& draft : drafts) draft.commit();
    for (const std::string& name : old) {
      std::error_code stays;
      if (names.contains(name)) continue;
      for (fs::path part = name; !part.empty() && fs::remove(folder / part, stays);)
        part = part.parent_path();
    }
    write_index(folder, names);
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot write the package to {}: {}", folder.string(), error.code().message());
  }
}

}  // namespace fabricl::packager
