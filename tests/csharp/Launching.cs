// What a launcher does.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Shoal;
using static Harness;

static class Launching {
  public static async Task Story() {
    var log = new ConcurrentQueue<string>();
    using (var engine = new Engine(new EngineOptions { Log = (level, id, line) => log.Enqueue(line) })) {
      Game game = engine.OpenGame(Options());
      Equal((await game.ReadStatusAsync()).Version, "");
      Report plan = await game.UpdateAsync(new JobOptions { DryRun = true });
      Require(plan.DownloadPlanned > 4 << 20 && !File.Exists(Folder + "/settings.ini"));

      var heard = new List<JobProgress>();
      Report install = await game.UpdateAsync(progress: new Listener(heard.Add));
      Require(install.Version == "1" && install.Changed && install.BytesFromOrigin > 4 << 20);
      Equal(heard.Last().State, JobState.Done);
      Require(log.Any(line => line.StartsWith("commit done")));
      Ask("same");

      Ask("publish", "2", "--meta", "notes=Über 新");
      Status status = await game.CheckAsync();
      Equal(status.Verdict, Verdict.UpdateAvailable);
      Equal(status.OfferedMeta["notes"], "Über 新");
      Require((await game.UpdateAsync(new JobOptions { StageOnly = true })).Staged);
      Equal((await game.UpdateAsync()).FromVersion, "1");
      Ask("same");

      File.WriteAllText(Folder + "/settings.ini", "mine");
      File.Delete(Folder + "/data/music.pak");
      Damage damage = await game.VerifyAsync();
      Require(damage.Missing.Single() == "data/music.pak" && damage.Changed.Single() == "settings.ini");
      Report repair = await game.RepairAsync();
      Equal(File.ReadAllText(Path.Combine(Folder, repair.Displaced["settings.ini"])), "mine");
      Require((await game.VerifyAsync()).IsWhole);

      Report back = await game.RollbackAsync();
      Require(back.Version == "1" && back.Pinned);
      Require((await game.UnpinAsync()).Changed);
      Equal((await game.PinAsync("2")).Version, "2");
      Ask("same");
      await game.UninstallAsync();
      Require(!File.Exists(Folder + "/bin/game"));
    }
  }

  public static void Mistakes() {
    Equal(Throws<ShoalException>(() => new Engine(new EngineOptions { NoticeCapacity = -1 })).Code,
          ErrorCode.Usage);
    var engine = new Engine();
    Action<Action> refused = call => Equal(Throws<ShoalException>(call).Code, ErrorCode.Usage);
    refused(() => engine.OpenGame(new GameOptions { Folder = Folder }));
    refused(() => engine.OpenGame(Options("\0other")));
    refused(() => engine.OpenGame(new GameOptions { Folder = Folder, Trust = Trust, Mirrors = new string[1] }));
    refused(() => engine.SetLimits(new Limits { DownloadRate = -1 }));
    Game game = engine.OpenGame(Options());
    refused(() => game.PinAsync(null));
    refused(game.Confirm);
    refused(() => game.AddReleaseKey("not a key"));
    refused(() => engine.SetHealthReports("not a URL"));
    engine.SetHealthReports(null);

    Job<Report> pin = game.PinAsync("7");
    var failure = Throws<ShoalException>(() => pin.Wait());
    Require(failure.Code == ErrorCode.NoRelease && failure.Message.Contains("7") && failure.CodeText != "");
    Require(pin.WhenPlayable.ContinueWith(task => task.IsFaulted).Result);
    pin.Cancel();

    engine.Dispose();
    engine.Dispose();
    game.Dispose();
    engine.Pump();
    Throws<ObjectDisposedException>(() => game.UpdateAsync());
    Throws<ObjectDisposedException>(() => engine.OpenGame(Options()));
    Throws<ObjectDisposedException>(engine.Resume);
  }

  // The server stalls in mid-download until it is asked to go on.
  public static async Task Steering() {
    using (var engine = new Engine()) {
      Game game = engine.OpenGame(Options());
      var stop = new CancellationTokenSource();
      Job<Report> first = game.UpdateAsync(cancellation: stop.Token);
      Ask("stalled");
      Job<Report> second = engine.OpenGame(Options("2")).UpdateAsync();
      Job<Report> third = engine.OpenGame(Options("3")).UpdateAsync();
      Require(third.Progress.State == JobState.Queued && third.Progress.Position == 2);
      third.Pause();
      third.Move(1);
      Require(third.Progress.State == JobState.Paused && second.Progress.Position == 2);

      stop.Cancel();
      Equal(Throws<OperationCanceledException>(() => first.Wait()).CancellationToken, stop.Token);
      Require(game.ReadStatusAsync(stop.Token).Task.IsCanceled);
      second.Game.Dispose();
      Throws<OperationCanceledException>(() => second.Wait());

      Ask("go");
      third.Resume();
      await third;
      await game.UpdateAsync();
    }
  }

  public static async Task Preloading() {
    using (var engine = new Engine()) {
      Game game = engine.OpenGame(Options());
      Equal(Failure(game.UpdateAsync()), ErrorCode.Waiting);
      Status status = await game.ReadStatusAsync();
      Require(status.LockedVersion == "1" && status.Preloaded && status.Version == "");
      game.AddReleaseKey(File.ReadAllText("release.key"));
      Report opened = await game.UpdateAsync();
      Require(opened.Version == "1" && opened.LockedVersion == "" && opened.BytesFromOrigin < 1 << 16);
    }
  }

  public static async Task Tokens() {
    var warnings = new ConcurrentQueue<string>();
    using (var engine = new Engine(new EngineOptions { Log = (level, id, line) => warnings.Enqueue(line) })) {
      int fetches = 0;
      GameOptions options = Options();
      options.Headers = new[] { "X-Fixed: yes" };
      options.FetchHeaders = async () => {
        await Task.Delay(20);
        if (++fetches == 1) throw new IOException("the login server is down");
        return new[] { "X-Token: " + fetches };
      };
      options.Sign = request => {
        request.Url += "?signed";
        request.AddHeader("X-Signed: yes");
        return true;
      };
      Game game = engine.OpenGame(options);
      Equal(Failure(game.UpdateAsync()), ErrorCode.Unavailable);
      Require(warnings.Any(line => line.Contains("the login server is down")));
      await game.UpdateAsync();
      Equal(fetches, 3); // the server refuses token 2 once content is asked for
    }
  }

  public static async Task Seeding() {
    var peers = new PeerOptions { Listen = "127.0.0.1:0", LanRanges = new[] { "10.1.0.0/16" } };
    using (var engine = new Engine(new EngineOptions { Peers = peers, Node = "off" })) {
      Game game = engine.OpenGame(Options());
      await game.UpdateAsync();
      game.Seed(Timeout.InfiniteTimeSpan);
      await Until(() => engine.PeerStatus.GamesShared == 1 && engine.PeerStatus.Address != "");
      Require(engine.PeerStatus.Address.StartsWith("127.0.0.1:"));
      game.Seed(TimeSpan.Zero);
      await Until(() => engine.PeerStatus.GamesShared == 0);
    }
  }
}
