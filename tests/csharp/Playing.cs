// What a game does.
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading.Tasks;
using Shoal;
using static Harness;

static class Playing {
  public static async Task OnAMeteredLink() {
    using (var engine = new Engine()) {
      engine.SetMetered(true);
      Game game = engine.OpenGame(Options());
      long asked = 0;
      game.Notified += notice => {
        if (notice.Kind != NoticeKind.AwaitsConsent) return;
        asked = notice.Count;
        notice.Job.Consent();
      };
      Job<Report> install = game.UpdateAsync();
      await install.WhenPlayable;
      await Until(() => install.Progress.State == JobState.AwaitsWifi);
      Require(asked > 0 && !File.Exists(Folder + "/data/music.pak"));

      await game.PlayAsync();
      Job<LocalFile> ready = game.ResolveAsync("settings.ini");
      Require(ready.Task.IsCompleted && File.ReadAllText(ready.Wait().Path) == "volume = 7\n");
      Equal(Throws<ShoalException>(() => game.ResolveAsync("absent").Wait()).Code, ErrorCode.Usage);
      engine.SetMetered(false);
      Equal((await game.ResolveAsync("data/music.pak")).Length, 1 << 20);
      Require((await install).Complete);

      Group music = (await game.ReadStatusAsync()).Groups.Single(group => group.Name == "music");
      Require(music.Tags.Single() == "sound" && music.Chosen && !music.Required && music.FilesHeld == 1);
      game.StopPlaying();
      await game.ChangeGroupsAsync(null, "music");
      Require(!File.Exists(Folder + "/data/music.pak"));
    }
  }

  public static async Task FallingBack() {
    using (var engine = new Engine()) {
      var notices = new ConcurrentQueue<Notice>();
      engine.Notified += notices.Enqueue;
      Game game = engine.OpenGame(Options());
      await game.UpdateAsync();
      await game.PlayAsync(new PlayOptions { HashEverything = true });
      game.Confirm();

      Ask("publish", "2", "--meta", "build=22");
      Require((await game.UpdateAsync()).Staged);
      Reload swap = await game.CommitStagedAsync();
      Require(swap.Meta["build"] == "22" && swap.ChangedPaths.Contains("data/world.pak"));
      Require(!(await game.ReportFailureAsync("data/world.pak")).FellBack);
      Require(!(await game.ReportFailureAsync(null)).FellBack);
      Require((await game.ReportFailureAsync("data/world.pak")).FellBack);
      Notice fell = notices.Single(notice => notice.Kind == NoticeKind.FellBack);
      Require(fell.Game == game && fell.Reload.FromVersion == "2" && fell.Reload.Version == "1");
      Equal((await game.ReadStatusAsync()).Quarantined.Single(), "2");
    }
  }

  public static async Task FromABase() {
    string archive = Path.GetFullPath("archive");
    File.WriteAllText(archive, "head:volume = 7\n:tail");
    GameOptions options = Options();
    options.BaseFiles = new Dictionary<string, LocalFile> { ["settings.ini"] = new LocalFile(archive, 5, 11) };
    using (var engine = new Engine()) {
      Game game = engine.OpenGame(options);
      await game.UpdateAsync();
      await game.PlayAsync();
      Equal(await game.ResolveAsync("settings.ini"), new LocalFile(archive, 5, 11));
    }
  }
}
