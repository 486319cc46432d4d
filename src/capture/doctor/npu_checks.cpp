#include <filesystem>

#include "capture/ascend_evidence.h"
#include "capture/doctor/checks.h"
#include "io/files.h"
#include "model/text.h"

namespace coretriage::capture {
namespace {

Check check_dump_scene(const std::string& scene, bool has_npu) {
  const std::string fix = "export ASCEND_DUMP_SCENE=" + std::string(kCoreDumpScene);
  if (scene == kCoreDumpScene) return {"npu-dump-scene", Check::ok, "ASCEND_DUMP_SCENE asks for NPU cores."};
  if (scene.empty()) {
    return {"npu-dump-scene", has_npu ? Check::problem : Check::note,
            std::string(
                "ASCEND_DUMP_SCENE is not set, so a failing kernel leaves no NPU core unless acl.json asks for one.") +
                (has_npu ? "" : " This machine shows no Ascend device."),
            fix};
  }
  const bool valid = is_any_of(scene, {"aic_err_brief_dump", "aic_err_norm_dump", "lite_exception"});
  return {
      "npu-dump-scene", Check::problem,
      "ASCEND_DUMP_SCENE is " + scene + (valid ? ", which gives tensors but no NPU core." : ", which is not a scene."),
      fix};
}

}  // namespace

std::vector<Check> check_npu_cores(const std::string& root) {
  const std::string scene = environment_value("ASCEND_DUMP_SCENE");
  const bool has_npu = io::Files().status(root + "/dev/davinci_manager").type != io::FileType::missing;
  std::vector<Check> checks{check_dump_scene(scene, has_npu)};
  std::string folder = environment_value("ASCEND_DUMP_PATH");
  if (folder.empty()) folder = environment_value("ASCEND_WORK_PATH");
  if (folder.empty() && scene.empty()) return checks;
  std::error_code gone;
  if (folder.empty()) folder = std::filesystem::current_path(gone);
  Check& check = checks.emplace_back(check_folder("npu-dump-folder", folder));
  check.message += " NPU dumps go to extra-info/data-dump/DEVICE there; ASCEND_DUMP_PATH chooses the folder.";
  return checks;
}

}  // namespace coretriage::capture
