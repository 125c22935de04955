// Installs, plays, updates and rolls back through host functions alone. The kernel ends it at any system call
// but those for memory, time, randomness and waiting, so also if it prints or handles a signal.
//
// With "file", "socket" or "thread" it makes such a call itself, to show that the filter works.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>

#include "tests/c/host_functions.h"
#include "tests/support/grouped_game.h"

namespace shoal::testing {
namespace {

constexpr int kOwnOutput = 100;
constexpr uint32_t kThreads = 6;
constexpr const char* kFolder = "/games/game";

[[noreturn]] void leave(std::string_view message, int code) {
  _exit(write(kOwnOutput, message.data(), message.size()) < 0 ? 2 : code);
}

void require(bool holds, std::string_view detail = {}, unsigned line = __builtin_LINE()) {
  if (!holds) leave(fmt::format("line {} failed: {}\n", line, detail), 1);
}

void on_forbidden_call(int /*signal*/, siginfo_t* info, void* /*context*/) {
  std::array<char, 64> text{};
  leave({text.data(), fmt::format_to(text.data(), "forbidden system call {}\n", info->si_syscall)}, 1);
}

void forbid_system_calls() {
  struct sigaction action {};
  action.sa_sigaction = on_forbidden_call;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSYS, &action, nullptr);

  std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t call : std::initializer_list<uint32_t>{SYS_brk,
                                                             SYS_mmap,
                                                             SYS_munmap,
                                                             SYS_mremap,
                                                             SYS_mprotect,
                                                             SYS_madvise,
                                                             SYS_futex,
                                                             SYS_sched_yield,
                                                             SYS_sched_getaffinity,
                                                             SYS_clock_gettime,
                                                             SYS_clock_nanosleep,
                                                             SYS_gettimeofday,
                                                             SYS_getrandom,
                                                             SYS_getpid,
                                                             SYS_gettid,
                                                             SYS_rt_sigprocmask,
                                                             SYS_set_robust_list,
                                                             SYS_rseq,
                                                             SYS_restart_syscall,
                                                             SYS_exit,
                                                             SYS_exit_group}) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  filter.insert(filter.end(),
                {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 3),
                 BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kOwnOutput, 0, 1),
                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)});
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0,
          "this kernel has no seccomp");
}

class Console : GroupedGame {
 public:
  explicit Console(ThreadPool& pool) {
    const shoal_file_functions files = file_functions(disk);
    const shoal_limits limits{sizeof limits, kThreads, 256 * kMiB};
    const shoal_engine_options options{.size = sizeof options,
                                       .limits = &limits,
                                       .http = &http_.functions,
                                       .files = &files,
                                       .threads = &pool.functions};
    const std::string trust = studio_key().public_key().pem();
    const shoal_game_options game{sizeof game, kFolder, "https://cdn.example.com/repo", trust.c_str()};
    require(shoal_engine_create(&options, &engine_, &error_) == SHOAL_OK, error_.message);
    require(shoal_game_open(engine_, &game, &game_, &error_) == SHOAL_OK, error_.message);
  }
  ~Console() { shoal_engine_destroy(engine_); }

  void live() {
    studio.publish("1", build);
    finish(shoal_update(game_, nullptr, &job_, &error_));
    const Tree first = part({"levels"});
    require_folder(first);

    finish(shoal_play(game_, nullptr, &job_, &error_));
    shoal_file found;
    finish(shoal_resolve(game_, "hd/one", &found, &job_, &error_));
    require(read_file(disk, shoal_job_file(job_)->path, kMiB) == to_bytes(as_bytes(build["hd/one"].content)));
    require(shoal_confirm(game_, &error_) == SHOAL_OK, error_.message);
    shoal_stop_playing(game_);

    build["code"].content = flipped(build["code"].content, {7, 50'000});
    build["moved"] = build["menu"];
    build.erase("menu");
    studio.publish("2", build);
    shoal_suspend(engine_);
    const shoal_code started = shoal_update(game_, nullptr, &job_, &error_);
    shoal_resume(engine_);
    finish(started);
    require_folder(part({"levels"}));
    require(shoal_job_report(job_)->bytes_from_origin < kMetadata, "what the folder held was downloaded");
    require(!disk.info(InstallPaths(kFolder).index).exists(), "the index is not in memory");

    http_.is_online = false;
    finish(shoal_verify(game_, nullptr, &job_, &error_));
    finish(shoal_rollback(game_, nullptr, &job_, &error_));
    require_folder(first);
    finish(shoal_uninstall(game_, nullptr, &job_, &error_));
    require_folder({});
  }

 private:
  void finish(shoal_code started) {
    require(started == SHOAL_OK || started == SHOAL_PENDING, error_.message);
    while (shoal_job_wait(job_, 1, &error_) == SHOAL_PENDING) http_.answer_all();
    require(error_.code == SHOAL_OK, error_.message);
  }

  void require_folder(const Tree& expected) {
    const std::string differences = difference(read_tree(disk, kFolder), expected);
    require(differences.empty(), differences);
  }

  FrameHttp http_{disk};
  shoal_engine* engine_ = nullptr;
  shoal_game* game_ = nullptr;
  shoal_job* job_ = nullptr;
  shoal_error error_{};
};

[[noreturn]] void run(std::string_view misdeed) {
  dup2(STDOUT_FILENO, kOwnOutput);
  // A port's OpenSSL has no settings file, and its allocator does not read /proc.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): there is one thread yet
  ThreadPool pool(kThreads);
  forbid_system_calls();

  if (misdeed == "file") native_file_system().info(".");
  if (misdeed == "socket") socket(AF_INET, SOCK_STREAM, 0);
  if (misdeed == "thread") std::thread([] {}).join();
  Console(pool).live();
  require(pool.refusals() == 0 && pool.lent() == 0, "threads were over the cap, or not given back");
  leave("done\n", 0);
}

}  // namespace
}  // namespace shoal::testing

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): which fails the test
  shoal::testing::run(count > 1 ? words[1] : "");
}
