// Pumps, threads and the ends of domains.
using System;
using System.Collections.Concurrent;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Shoal;
using static Harness;

static class Lifetime {
  static int liveThreads;

  public static void PumpingByHand() {
    using (var engine = new Engine(new EngineOptions { HostPumps = true })) {
      Thread main = Thread.CurrentThread;
      Game game = engine.OpenGame(Options());
      Job<Report> job = game.UpdateAsync(progress: new Listener(now => Equal(Thread.CurrentThread, main)));
      Until(() => job.Progress.State == JobState.Done).Wait();
      Require(!job.Task.IsCompleted);

      game.Notified += notice => { throw new InvalidDataException(); };
      Throws<InvalidDataException>(engine.Pump);
      Equal(job.Wait().Version, "1");

      Game other = engine.OpenGame(Options("2"));
      game.Dispose();
      Job<Report> paused = other.UpdateAsync(progress: new Listener(now => {}));
      paused.Pause();
      for (int i = 0; i < 10; i++) engine.Pump();
      long before = GC.GetAllocatedBytesForCurrentThread();
      for (int i = 0; i < 10000; i++) engine.Pump();
      Require(GC.GetAllocatedBytesForCurrentThread() - before < 10000);

      other.Notified += notice => engine.Dispose();
      other.ReadStatusAsync();
      while (!engine.IsDisposed) engine.Pump();
      Require(paused.Task.IsCompleted);
    }
  }

  sealed class Window : SynchronizationContext {
    public readonly BlockingCollection<Action> Messages = new BlockingCollection<Action>();

    public override void Post(SendOrPostCallback call, object state) => Messages.Add(() => call(state));
  }

  public static void InAWindow() {
    var window = new Window();
    SynchronizationContext.SetSynchronizationContext(window);
    using (var engine = new Engine()) {
      Thread heardOn = null;
      engine.Notified += notice => heardOn = Thread.CurrentThread;
      Job<Report> job = engine.OpenGame(Options()).UpdateAsync();
      while (!job.Task.IsCompleted) window.Messages.Take()();
      Require(job.Wait().Version == "1" && heardOn == Thread.CurrentThread);
    }
  }

  // Every call either works or says that the engine is gone, and every task ends.
  public static void DisposingUnderOtherThreads() {
    for (int round = 0; round < 20; round++) {
      var engine = new Engine();
      var tasks = new ConcurrentQueue<Task>();
      Task[] callers = Enumerable.Range(0, 3).Select(number => Task.Run(() => {
        try {
          while (true) {
            using (Game game = engine.OpenGame(Options($"-{number}"))) {
              Job<Status> job = game.ReadStatusAsync();
              tasks.Enqueue(job.Task);
              job.Pause();
              engine.Pump();
            }
          }
        } catch (ObjectDisposedException) {
        }
      })).ToArray();
      Until(() => tasks.Count > round).Wait();
      engine.Dispose();
      Task.WaitAll(callers);
      Require(tasks.All(task => task.IsCompleted));
    }
  }

  public static async Task HostFunctionsUnderCollection() {
    var files = new DiskFiles(Folder);
    int lines = 0, signed = 0;
    var options = new EngineOptions {
      Log = (level, id, line) => lines++,
      Http = new SocketTransport(),
      Files = files,
      MakeThread = run => new Thread(() => {
        Interlocked.Increment(ref liveThreads);
        run();
        Interlocked.Decrement(ref liveThreads);
      }),
    };
    using (var engine = new Engine(options)) {
      Game game = engine.OpenGame(new GameOptions {
        Folder = "/save:/game", Source = Source, Trust = Trust,
        Sign = request => Interlocked.Increment(ref signed) > 1,
      });
      files.IsFull = true;
      Equal(Failure(game.UpdateAsync()), ErrorCode.Disk);
      files.IsFull = false;
      int mostThreads = 0;
      for (Job<Report> job = game.UpdateAsync(); !job.Task.IsCompleted; await Task.Delay(1)) {
        mostThreads = Math.Max(mostThreads, liveThreads);
        GC.Collect();
        GC.WaitForPendingFinalizers();
      }
      Ask("publish", "2");
      Equal((await game.UpdateAsync()).FromVersion, "1");
      Require(mostThreads > 0 && files.LocksTaken > 0 && lines > 0 && signed > 2);
    }
    Require(liveThreads == 0 && files.OpenCount == 0);
  }

  // As Unity's editor does when a script changes: the library stays, and the code that it calls goes.
  public static async Task UnloadingADomain() {
    for (int round = 0; round < 3; round++) {
      AppDomain scripts = AppDomain.CreateDomain("scripts");
      scripts.DoCallBack(StartAndAbandon);
      AppDomain.Unload(scripts);
    }
    Ask("go");
    using (var engine = new Engine()) await engine.OpenGame(Options()).UpdateAsync();
  }

  // It returns with a download under way, which holds the folder's lock and calls back.
  public static void StartAndAbandon() {
    var engine = new Engine(new EngineOptions { Log = (level, id, line) => {} });
    GameOptions options = Options();
    options.Sign = request => true;
    Job<Report> job = engine.OpenGame(options).UpdateAsync();
    Until(() => job.Progress.Phase == Phase.Downloading || job.Task.IsCompleted).Wait();
    Equal(job.Task.Exception, null);
    GC.Collect();
  }

  public static void ExitingInPlay() => new Engine().OpenGame(Options()).PlayAsync().Wait();
}
