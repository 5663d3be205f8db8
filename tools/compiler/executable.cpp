#include "compiler/executable.hpp"

// Not ELFObjectFile.h: it includes LLVM 14's JSON.h, which Clang cannot compile as C++20.
#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Object/SymbolSize.h>
#include <llvm/Support/SHA256.h>

#include <algorithm>
#include <cstring>

#include "binary/launch.hpp"
#include "support/error.hpp"

namespace fabricl::compiler {
namespace {

template <class T>
T value_of(llvm::Expected<T> expected) {
  if (!expected) throw Error("cannot read the linker's output: {}", llvm::toString(expected.takeError()));
  return std::move(*expected);
}

binary::Bytes read_image(const llvm::object::ObjectFile& file) {
  binary::Bytes image;
  for (const llvm::object::SectionRef section : file.sections()) {
    const bool is_loaded = section.isBerkeleyText() || section.isBerkeleyData() || section.isBSS();
    if (!is_loaded || section.getSize() == 0) continue;
    const uint64_t offset = section.getAddress() - binary::kImageAddress;
    if (section.getAddress() < binary::kImageAddress ||
        offset + section.getSize() > binary::Program::kMaxBytes / 2) {
      throw Error("the program's code and constants take more than {} bytes", binary::Program::kMaxBytes / 2);
    }
    image.resize(std::max<size_t>(image.size(), offset + section.getSize()));
    if (section.isVirtual()) continue;
    const llvm::StringRef contents = value_of(section.getContents());
    std::memcpy(&image[offset], contents.data(), contents.size());
  }
  return image;
}

void read_lines(const llvm::object::ObjectFile& file, binary::Program& program) {
  const auto dwarf = llvm::DWARFContext::create(file);
  std::map<uint32_t, binary::Place> places;
  for (const auto& unit : dwarf->compile_units()) {
    const llvm::DWARFDebugLine::LineTable* table = dwarf->getLineTableForUnit(unit.get());
    if (!table) continue;
    for (const llvm::DWARFDebugLine::Row& row : table->Rows) {
      const auto address = static_cast<uint32_t>(row.Address.Address);
      // An instruction that serves several lines has none, and is counted to the one before.
      if (row.EndSequence) places.try_emplace(address);
      if (row.EndSequence || row.Line == 0) continue;
      std::string name;
      table->getFileNameByIndex(row.File, "", llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
                                name);
      while (name.starts_with("./")) name.erase(0, 2);
      const auto index =
          static_cast<uint32_t>(std::ranges::find(program.files, name) - program.files.begin());
      if (index == program.files.size()) program.files.push_back(name);
      places[address] = {index, row.Line};
    }
  }
  binary::Place last;
  for (const auto& [address, place] : places) {
    if (place.file != last.file || place.line != last.line) program.lines.push_back({address, place});
    last = place;
  }
}

}  // namespace

Executable read_executable(std::string_view elf) {
  const auto file =
      value_of(llvm::object::ObjectFile::createELFObjectFile({{elf.data(), elf.size()}, "program"}));
  Executable executable;
  executable.program.image = read_image(*file);
  executable.program.start = static_cast<uint32_t>(value_of(file->getStartAddress()));
  read_lines(*file, executable.program);
  for (const auto& [symbol, size] : llvm::object::computeSymbolSizes(*file)) {
    if (value_of(symbol.getType()) != llvm::object::SymbolRef::ST_Function) continue;
    executable.functions[static_cast<uint32_t>(value_of(symbol.getAddress()))] = {
        value_of(symbol.getName()).str(), static_cast<uint32_t>(size)};
  }
  return executable;
}

std::string strong_digest(const std::vector<std::string>& parts) {
  llvm::SHA256 hash;
  for (const std::string& part : parts) {
    hash.update(std::to_string(part.size()) + ':');
    hash.update(part);
  }
  return llvm::toHex(hash.final(), true);
}

}  // namespace fabricl::compiler
