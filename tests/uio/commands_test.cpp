// `fabricl doctor` and `fabricl verify`, as a user runs them on a board.
#include "common/process.hpp"
#include "mock_board.hpp"

namespace fabricl::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using tools::Outcome;

const std::string kTables =
    fmt::format("[[unit]]\nkernel = 'invert'\nnode = 'invert'\n[identity]\nnode = 'identity'\nhash = '{}'\n",
                MockBoard::kHash);

// The line of `fabricl doctor` on a topic.
std::string line_on(const Outcome& outcome, const std::string& topic) {
  const size_t at = outcome.output.find(fmt::format(" {:<12} ", topic));
  if (at == std::string::npos) return "no line in " + outcome.output;
  const size_t start = outcome.output.rfind('\n', at) + 1;
  return outcome.output.substr(start, outcome.output.find('\n', at) - start);
}

class OnABoard : public testing::Test {
 protected:
  // With no program on the PATH.
  Outcome fabricl(std::vector<std::string> words) const {
    words.insert(words.begin(), FABRICL_COMMAND);
    return tools::run_program({words, environment, board.folder()}, tools::Output::Capture);
  }
  Outcome doctor(const std::string& tables = kTables) const {
    return fabricl({"doctor", "--devices", board.entry(tables)});
  }
  void load_design() const {
    board.add_map(0, "invert", MockBoard::kUnit);
    board.add_identity(1, 0xa000'0000);
  }

  const MockBoard board;
  std::map<std::string, std::string> environment{{"PATH", board.folder() / "bin"}, {"CXX", ""}};
};

TEST_F(OnABoard, DoctorPassesASoundBoardAndTouchesNoUnit) {
  load_design();
  board.write_kernel("reset = [{ write = 4, value = 1 }]");
  const Outcome outcome = doctor();
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  for (const char* topic : {"library", "ICD", "driver", "nodes", "permissions"})
    EXPECT_THAT(line_on(outcome, topic), StartsWith("ok"));
  EXPECT_THAT(line_on(outcome, "DMA memory"), HasSubstr("pool0 has 1024 KiB at 0x70000000, not coherent"));
  EXPECT_THAT(line_on(outcome, "design"),
              AllOf(StartsWith("ok"), HasSubstr(MockBoard::kHash), HasSubstr("1 polled")));
  EXPECT_THAT(line_on(outcome, "simulator"), AllOf(StartsWith("note"), HasSubstr("install verilator")));
  EXPECT_EQ(board.peek("uio0", 4), 0U);

  const auto in_use = open_device(board.entry(kTables));
  EXPECT_THAT(line_on(doctor(), "design"), AllOf(StartsWith("note"), HasSubstr("busy")));
}

TEST_F(OnABoard, DoctorFindsANodeThatTheDriverHasNotBound) {
  board.write("sys/bus/platform/devices/a0020000.fir/of_node/compatible", "generic-uio");
  EXPECT_THAT(line_on(doctor(), "driver"),
              AllOf(StartsWith("FAIL"), HasSubstr("has not bound a0020000.fir")));
  board.write("sys/bus/platform/devices/a0020000.fir/driver", "");
  EXPECT_THAT(line_on(doctor(), "driver"), StartsWith("ok"));
}

TEST_F(OnABoard, DoctorNamesEveryFaultInOneRun) {
  fs::remove_all(board.folder() / "sys");
  const Outcome outcome = doctor();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(line_on(outcome, "driver"), AllOf(StartsWith("FAIL"), HasSubstr("of_id=generic-uio")));
  EXPECT_THAT(line_on(outcome, "nodes"), AllOf(StartsWith("FAIL"), HasSubstr("'identity'")));
  EXPECT_THAT(line_on(outcome, "DMA memory"), AllOf(StartsWith("FAIL"), HasSubstr("modprobe u-dma-buf")));
  EXPECT_THAT(outcome.output, HasSubstr("3 problems"));
}

TEST_F(OnABoard, DoctorTakesAnotherDesignAsAFaultUnlessTheRightOneCanBeLoaded) {
  load_design();
  board.poke("uio1", 0x10, 0);
  EXPECT_THAT(line_on(doctor(), "design"), AllOf(StartsWith("FAIL"), HasSubstr("another design")));
  const std::string loading = kTables + "[load]\napp = 'mine'\n";
  EXPECT_THAT(line_on(doctor(loading), "firmware"),
              AllOf(StartsWith("FAIL"), HasSubstr("lib/firmware/xilinx/mine")));
  fs::create_directories(board.folder() / "lib/firmware/xilinx/mine");
  const Outcome outcome = doctor(loading);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_THAT(line_on(outcome, "design"), StartsWith("note"));
}

TEST_F(OnABoard, DoctorChecksTheRegistration) {
  environment["OCL_ICD_VENDORS"] = "";
  environment["OPENCL_VENDOR_PATH"] = board.folder() / "vendors";
  const auto registration = [&] { return line_on(fabricl({"doctor", "--devices", "sim"}), "ICD"); };
  const std::string library = fs::path(FABRICL_COMMAND).parent_path().parent_path() / "lib/libfabricl.so";
  EXPECT_THAT(registration(),
              AllOf(StartsWith("note"), HasSubstr("sudo tee"), HasSubstr("vendors/fabricl.icd")));
  board.write("vendors/ours.icd", library + "\r\n");
  EXPECT_THAT(registration(), AllOf(StartsWith("FAIL"), HasSubstr("which is no file")));
  board.write("vendors/ours.icd", board.write("old/libfabricl.so", "").string());
  EXPECT_THAT(registration(), AllOf(StartsWith("note"), HasSubstr("another installation")));
  board.write("vendors/ours.icd", library + "\n");
  EXPECT_THAT(registration(), StartsWith("ok"));
}

TEST_F(OnABoard, DoctorChecksToolsSettingsAndOtherDevices) {
  fs::permissions(board.write("bin/verilator", "#!/bin/sh\necho 'Verilator 4.228 2022-10-01'\n"),
                  fs::perms::owner_all);
  const Outcome outcome = fabricl({"doctor", "--devices", "sim:nowhere"});
  EXPECT_THAT(line_on(outcome, "simulator"), HasSubstr("too old"));
  EXPECT_THAT(line_on(outcome, "device"), AllOf(StartsWith("FAIL"), HasSubstr("fabricl build")));
  environment["FABRICL_INCOHERENT"] = "yes";
  EXPECT_THAT(line_on(fabricl({"doctor"}), "settings"),
              AllOf(StartsWith("FAIL"), HasSubstr("FABRICL_INCOHERENT")));
}

TEST_F(OnABoard, VerifyRunsTheCasesOfAUioFileAndTellsWrongFromRight) {
  board.entry(kTables);
  const auto verify = [&](const char* expected) {
    board.write(
        "cases.toml",
        fmt::format(
            "format = 1\n[[case]]\nname = 'three'\nglobal = 3\nargs.in = [0, 1, 255]\nexpect.out = {}\n",
            expected));
    return fabricl({"verify", "uio.toml", "--seeds", "3"});
  };
  EXPECT_THAT(verify("[255, 254, 0]").output,
              AllOf(HasSubstr("ERROR uio.toml/open"), HasSubstr("no UIO device")));
  load_design();
  const std::jthread unit = board.play("uio0");
  const Outcome right = verify("[255, 254, 0]");
  EXPECT_EQ(right.status, 0) << right.output;
  EXPECT_THAT(right.output, HasSubstr("1 case passed"));
  const Outcome wrong = verify("[255, 254, 1]");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.output, AllOf(HasSubstr("out[2] is 0"), HasSubstr("--case invert/three --seed 1"),
                                  Not(HasSubstr("waves"))));
}

}  // namespace
}  // namespace fabricl::test
