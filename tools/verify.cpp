// fabricl verify: builds kernels, and runs their cases under varied bus timing.
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <set>

#include "backends/open.hpp"
#include "builder/builder.hpp"
#include "common/command.hpp"
#include "common/environment.hpp"
#include "common/output_file.hpp"
#include "common/process.hpp"
#include "common/table.hpp"
#include "support/text.hpp"
#include "uio/layout.hpp"
#include "verification/campaign.hpp"
#include "verification/junit.hpp"

namespace fabricl::tools {
namespace {

namespace fs = std::filesystem;
using verification::Status;
using verification::Test;
using verification::Verdict;

constexpr uint64_t kDefaultSeeds = 20;
constexpr uint64_t kMaxSeeds = 1'000'000'000;
constexpr uint64_t kMaxSeed = std::numeric_limits<int64_t>::max();
constexpr uint64_t kMaxJobs = 1024;
constexpr double kBoardTimeoutSeconds = 60;

fs::path manifest_at(const fs::path& path) {
  if (path.filename() == "cases.toml") return path.parent_path() / "kernel.toml";
  if (!fs::is_directory(path)) return path;
  for (const char* name : {"device.toml", "kernel.toml"}) {
    if (fs::exists(path / name)) return path / name;
  }
  throw Error("{} holds no device.toml and no kernel.toml. 'fabricl new NAME' makes a kernel", path.string());
}

// Whether the entry is something that one run at a time can have, and that has no watchdog or waveforms.
bool is_board(const std::string& entry) {
  const std::string backend = lower_case(entry.substr(0, entry.find(':')));
  return !entry.empty() && backend != "sim" && backend != "riscv" && backend != "model";
}

unsigned processors() {
  cpu_set_t usable;
  return sched_getaffinity(0, sizeof usable, &usable) == 0 ? static_cast<unsigned>(CPU_COUNT(&usable)) : 1;
}

std::string indented(const std::string& text) {
  std::string result = "      ";
  for (const char letter : text) result += letter == '\n' ? "\n      " : std::string(1, letter);
  return result;
}

// What one PATH holds.
struct Project {
  fs::path path;      // As the user gave it.
  std::string entry;  // Where it runs. Empty: on its own RTL, simulated.
  manifest::Device device;
  std::vector<Test> tests;
  std::vector<Verdict> verdicts;  // Those that need no run.
};

class Verify final : public Command {
  void declare(Options& options) override {
    options
        .add("PATH", "PATH", paths_,
             "A kernel.toml, a device.toml, a folder that holds one, or a board's uio: file.")
        .required();
    options.add_number("--seeds", 1, kMaxSeeds, seeds_, "How many seeds each case gets. Default: 20.");
    options.add_number("--seed", 1, kMaxSeed, first_seed_,
                       "The first seed, and without --seeds the only one.");
    options.add("--case", "NAME", chosen_, "Runs only this case, or KERNEL/CASE, or all of a KERNEL.");
    options.add("--junit", "FILE", junit_, "Writes the results as JUnit XML.");
    options.add_flag("--coverage", wants_coverage_, "Reports Verilator's line and toggle coverage.");
    options.add("--coverage-file", "FILE", coverage_file_, "Also writes the counts, for verilator_coverage.");
    options.add("--build-dir", "DIR", build_dir_, "Keeps the built device there.");
    options.add_number("-j,--jobs", 1, kMaxJobs, jobs_, "Runs at once. Default: one for each processor.");
    declare_setting(options, "--devices", "ENTRY", "Runs on this one device, and builds nothing.");
    declare_settings(options, "--token-file");
    declare_setting(options, "--stall", "PERCENT", "Fixes the stalls, which otherwise vary with the seed.");
    declare_setting(options, "--latency", "CYCLES",
                    "Fixes the latency, which otherwise varies with the seed.");
    declare_setting(options, "--timeout", "SECONDS", "Fails a launch that runs longer.");
    declare_setting(options, "--waves", "PATH", "Writes FST waveforms of one case and one seed.");
  }

  // Only the command line counts, never the environment: a replay must not depend on the shell.
  void declare_setting(Options& options, const std::string& name, const char* value_name, const char* help) {
    const auto parse = [this, name](const std::string& text) {
      if (text.empty()) throw Error("the value is empty");
      std::ranges::find(all_settings(), name, &Setting::option)->parse(text, plan_.settings);
      if (name == "--stall") plan_.stall = plan_.settings.stall_percent;
      if (name == "--latency") plan_.latency = plan_.settings.latency_cycles;
      if (name != "--waves") replay_options_.insert(replay_options_.end(), {name, text});
    };
    options.add(name, value_name, parse, help);
  }

  int run() override {
    make_plan();
    std::optional<OutputFile> junit;
    if (!junit_.empty()) junit.emplace(junit_);
    std::optional<OutputFile> coverage_file;
    if (!coverage_file_.empty()) coverage_file.emplace(coverage_file_);

    // Every mistake in the cases shows before anything is built.
    std::vector<Project> projects;
    projects.reserve(paths_.size());
    for (const fs::path& path : paths_) projects.push_back(load(path));
    check_choice(projects);
    for (Project& project : projects) verify(project);

    if (wants_coverage_ && !coverage_.empty()) fmt::print("\n{}", coverage_.report());
    if (coverage_file) store(*coverage_file, coverage_.data());
    if (junit) store(*junit, verification::junit_xml(verdicts_));
    return conclude();
  }

  static void store(OutputFile& file, const std::string& text) {
    file.write(text);
    file.commit();
  }

  void make_plan() {
    const std::string& entry = plan_.settings.devices;
    // A token changes no result, so it may come from the environment.
    if (lower_case(entry).starts_with("remote:"))
      plan_.settings.token_file = Settings::from_environment().token_file;
    wants_coverage_ |= !coverage_file_.empty();
    plan_.first_seed = std::max<uint64_t>(first_seed_, 1);
    plan_.seeds = seeds_ != 0 ? seeds_ : first_seed_ != 0 ? 1 : kDefaultSeeds;
    plan_.jobs = jobs_ != 0 ? static_cast<unsigned>(jobs_) : processors();

    if (entry.find(',') != std::string::npos) throw UsageError("--devices: verify takes one device");
    if (!build_dir_.empty() && (paths_.size() > 1 || !entry.empty())) {
      throw UsageError("--build-dir takes one PATH, and does not go with --devices");
    }
  }

  bool is_chosen(const std::string& kernel, const std::string& name) {
    bool is_wanted = chosen_.empty();
    for (const std::string& choice : chosen_) {
      if (choice != kernel && choice != name && choice != fmt::format("{}/{}", kernel, name)) continue;
      matched_.insert(choice);
      is_wanted = true;
    }
    return is_wanted;
  }

  Project load(const fs::path& path) {
    Project project{path, plan_.settings.devices};
    try {
      const fs::path file = manifest_at(path);
      const bool is_layout = uio::describes_layout(file);
      project.device = is_layout ? uio::load_layout(file).device : builder::describe_device({file});
      if (is_layout && project.entry.empty()) project.entry = "uio:" + file.string();
      std::set<fs::path> seen;
      bool has_cases = false;
      std::vector<manifest::Unit> subjects = project.device.units;
      // A processor is tested through the firmware that it runs.
      std::erase_if(subjects, [](const auto& unit) { return unit.role == manifest::Role::Processor; });
      for (const auto& kernel : project.device.firmware) subjects.push_back({kernel});
      if (subjects.empty())
        throw Error("there is nothing to verify: the device has processors, but no [[firmware]]");
      for (const manifest::Unit& unit : subjects) {
        if (seen.insert(unit.kernel->file).second) has_cases |= load_cases(unit, project);
      }
      if (!has_cases) {
        throw Error("there is nothing to verify. Put a [[case]] in {}",
                    cases::file_of(*subjects[0].kernel).string());
      }
    } catch (const Error& error) {
      project.tests.clear();
      project.verdicts = {{path, "load", Status::Broken, error.what()}};
    }
    return project;
  }

  // Returns whether the kernel has any.
  bool load_cases(const manifest::Unit& unit, Project& project) {
    const manifest::Kernel& kernel = *unit.kernel;
    std::vector<cases::Case> all;
    if (fs::exists(cases::file_of(kernel))) {
      if (kernel.firmware && kernel.arguments.empty())
        throw Error("{}: cases need the kernel's arguments; add an [[arg]] for each", kernel.file.string());
      all = cases::load_cases(kernel);
      cases::load_benches(kernel);
    }
    if (all.empty() && chosen_.empty()) {
      project.verdicts.push_back(
          {kernel.name, "cases", Status::Skipped, "Its cases.toml is missing, or has no case."});
    }
    for (cases::Case& one : all) {
      known_.push_back(fmt::format("{}/{}", kernel.name, one.name));
      if (!is_chosen(kernel.name, one.name)) continue;
      project.tests.push_back({{unit.kernel, unit.role == manifest::Role::Copy}, std::move(one)});
    }
    return !all.empty();
  }

  void check_choice(const std::vector<Project>& projects) const {
    size_t tests = 0;
    for (const Project& project : projects) {
      // The case may well be in the file that did not load.
      if (std::ranges::count(project.verdicts, Status::Broken, &Verdict::status) > 0) return;
      tests += project.tests.size();
    }
    for (const std::string& choice : chosen_) {
      if (!matched_.contains(choice))
        throw UsageError("--case: there is no '{}', but only {}", choice, join(known_, ", "));
    }
    if (!plan_.settings.waves.empty() && (tests != 1 || plan_.seeds != 1)) {
      throw UsageError("--waves records one run. Choose it with --case NAME --seed N");
    }
  }

  void verify(Project& project) {
    for (const Verdict& verdict : project.verdicts) record(verdict);
    if (project.tests.empty()) return;

    verification::Plan plan = plan_;
    if (is_board(project.entry)) {
      plan.jobs = 1;
      if (plan.settings.timeout_seconds == 0) plan.settings.timeout_seconds = kBoardTimeoutSeconds;
      // Each run opens it for itself, so what keeps it shut would be told once for each case.
      try {
        backends::open(project.entry, plan.settings);
      } catch (const Error& error) {
        return record({project.path, "open", Status::Broken, error.what()});
      }
    }

    const TemporaryFolder scratch;
    const bool is_built = !project.device.units.at(0).module.empty();
    fs::path folder = is_built ? project.device.file.parent_path() : fs::path();
    if (!is_built && project.entry.empty()) {
      // The builder has its own cache, so a folder that is made anew costs only copies.
      folder = fs::absolute(build_dir_.empty() ? scratch.path() / "device" : build_dir_);
      try {
#if FABRICL_BOARD_ONLY
        throw Error("this FabriCL has no simulator; name the device to run on with --devices");
#else
        builder::build_device(project.device, folder, {.coverage = wants_coverage_, .jobs = plan_.jobs});
#endif
      } catch (const Error& error) {
        return record({project.path, "build", Status::Broken, error.what()});
      }
    }
    for (Test& test : project.tests) {
      test.subject.entry = project.entry.empty() ? "sim:" + folder.string() : project.entry;
      test.subject.models = folder;
    }
    verification::run_campaign(project.tests, plan, wants_coverage_ ? &coverage_ : nullptr,
                               [&](Verdict verdict) {
                                 if (verdict.status == Status::Failed)
                                   verdict.message += replay_advice(project, verdict);
                                 record(verdict);
                               });
    if (wants_coverage_ && coverage_.empty() && all_passed()) {
      record({project.path, "coverage", Status::Broken,
              "The device counts no coverage. Build it with --coverage."});
    }
  }

  std::string replay_advice(const Project& project, const Verdict& verdict) const {
    const Settings settings = plan_.settings_for(verdict.seed);
    const std::string conditions =
        fmt::format("\nWith seed {}: {}% stalls, and a latency of {}. ", verdict.seed, settings.stall_percent,
                    counted(settings.latency_cycles, "cycle", "cycles"));
    if (!settings.waves.empty())
      return fmt::format("{}The waveforms are in {}", conditions, settings.waves.string());

    const std::string path = project.path.string();
    std::vector<std::string> words{program_invocation_name,
                                   "verify",
                                   path.starts_with('-') ? "./" + path : path,
                                   "--case",
                                   fmt::format("{}/{}", verdict.kernel, verdict.name),
                                   "--seed",
                                   std::to_string(verdict.seed)};
    words.insert(words.end(), replay_options_.begin(), replay_options_.end());
    if (is_board(project.entry))
      return fmt::format("\nWith seed {}. Replay it:\n{}", verdict.seed, shell_line(words));
    // Counters change how Verilator lays out the state, and so what a seed puts in each register.
    if (wants_coverage_) words.emplace_back("--coverage");
    words.insert(words.end(),
                 {"--waves", fmt::format("{}-{}-{}.fst", verdict.kernel, verdict.name, verdict.seed)});
    return fmt::format("{}Replay it with waveforms:\n{}", conditions, shell_line(words));
  }

  void record(const Verdict& verdict) {
    constexpr std::array kLabels{"ok", "FAIL", "ERROR", "skip"};
    std::string detail = "\n" + indented(verdict.message);
    if (verdict.status == Status::Passed) {
      detail = fmt::format(" ({}{})", counted(plan_.seeds, "seed", "seeds"),
                           verdict.plain_cycles != 0
                               ? fmt::format(", {} cycles unstalled", grouped(verdict.plain_cycles))
                               : "");
    }
    fmt::print("{:<5} {}/{}{}\n", kLabels.at(static_cast<size_t>(verdict.status)), verdict.kernel,
               verdict.name, detail);
    std::fflush(stdout);
    verdicts_.push_back(verdict);
  }

  uint64_t count(Status status) const { return std::ranges::count(verdicts_, status, &Verdict::status); }
  bool all_passed() const { return count(Status::Failed) + count(Status::Broken) == 0; }

  int conclude() const {
    fmt::print("\n{} passed", counted(count(Status::Passed), "case", "cases"));
    if (count(Status::Failed) != 0) fmt::print(", {} failed", count(Status::Failed));
    if (count(Status::Broken) != 0) fmt::print(", {} could not run", count(Status::Broken));
    if (count(Status::Skipped) != 0)
      fmt::print(", {} skipped", counted(count(Status::Skipped), "kernel", "kernels"));
    fmt::print(".\n");
    return all_passed() ? kExitSuccess : kExitFailure;
  }

  std::vector<fs::path> paths_;
  std::vector<std::string> chosen_;
  uint64_t seeds_ = 0;
  uint64_t first_seed_ = 0;
  uint64_t jobs_ = 0;
  fs::path junit_;
  fs::path coverage_file_;
  fs::path build_dir_;
  bool wants_coverage_ = false;
  std::vector<std::string> replay_options_;

  verification::Plan plan_;
  std::vector<std::string> known_;  // Every KERNEL/CASE.
  std::set<std::string> matched_;   // Of `chosen_`.
  verification::Coverage coverage_;
  std::vector<Verdict> verdicts_;
};

}  // namespace

std::unique_ptr<Command> make_verify() { return std::make_unique<Verify>(); }

}  // namespace fabricl::tools
