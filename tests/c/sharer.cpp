// Installs a game from each channel through one engine with peers on, and seeds them for a few minutes.
// SIGUSR1 suspends it, and SIGUSR2 resumes it.
//
//   shoal_sharer SOURCE TRUST FOLDER UPLOAD_BUDGET CHANNEL...
#include <csignal>
#include <vector>

#include "tests/c/small_host.h"

int main(int count, char** given) {  // NOLINT(bugprone-exception-escape): which fails the test
  const std::vector<std::string> words(given + 1, given + count);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::string ledger = words.at(2) + "/ledger";
  const shoal_peer_options peers{
      .size = sizeof peers, .ledger_folder = ledger.c_str(), .upload_per_month = std::stoull(words.at(3))};
  const shoal_engine_options options{.size = sizeof options, .peers = &peers};
  shoal::testing::SmallHost host(words[1], &options);
  for (size_t i = 4; i < words.size(); ++i) {
    shoal_game* game = host.open(words[0], words[2] + "/" + words[i], words[i].c_str());
    const shoal_report& report = *shoal_job_report(host.finish(host.update(game)));
    std::cout << words[i] << " from_peers=" << report.bytes_from_peers << std::endl;
    host.check(shoal_seed(game, SHOAL_FOREVER, &host.error));
  }

  const timespec tick{0, 100'000'000};
  for (int ticks = 0; ticks < 3000; ++ticks) {
    const int signal = sigtimedwait(&signals, nullptr, &tick);
    if (signal == SIGUSR1) shoal_suspend(host.engine);
    if (signal == SIGUSR2) shoal_resume(host.engine);
    shoal_peer_status status{sizeof status};
    shoal_read_peer_status(host.engine, &status);
    std::cout << "games=" << status.games_shared << " uploaded=" << status.bytes_uploaded << std::endl;
  }
}
