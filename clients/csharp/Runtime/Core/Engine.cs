using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Shoal.Native;

namespace Shoal {
  /// <summary>
  /// One queue, one set of limits and one peer port for any number of games. Any thread may call it. It lives
  /// until it is disposed of, or its AppDomain or process ends. In Unity, make it with UnityHost.
  /// </summary>
  public sealed unsafe partial class Engine : IDisposable {
    readonly EngineHandle handle;
    readonly EngineOptions options;
    readonly PumpThread pumpThread;
    readonly Dictionary<long, Game> games = new Dictionary<long, Game>();
    readonly Dictionary<long, Job> jobs = new Dictionary<long, Job>();
    // What callbacks' `user` pointers stand for. They may run until the engine is destroyed.
    readonly List<IntPtr> kept = new List<IntPtr>();
    readonly object closing = new object();
    volatile bool disposed;

    // Guards the collections. It is held from a job's start until the job is listed, so that neither its
    // first notice nor Dispose can come between. Nothing that the pump calls runs under it.
    internal readonly object Gate = new object();

    /// <summary>
    /// Unless the options say that the host pumps, a thread does: on the SynchronizationContext of this call
    /// if there is one, as in a window's program, and else by itself.
    /// </summary>
    public Engine(EngineOptions options = null) {
      if (LibraryVersion / 100 != Api.Version / 100) {
        throw new ShoalException(ErrorCode.Usage, $"the native library is version {LibraryVersion}, but " +
            $"this binding is for {Api.Version}; replace the library, and restart the editor or program");
      }
      this.options = options?.Copy() ?? new EngineOptions();
      Exchanges = new Exchanges(this, this.options.Http);
      try {
        handle = Create();
      } catch {
        kept.ForEach(Values.Forget);
        throw;
      }
      AppDomain.CurrentDomain.DomainUnload += OnDomainEnd;
      AppDomain.CurrentDomain.ProcessExit += OnDomainEnd;
      if (!this.options.HostPumps) pumpThread = new PumpThread(this);
    }

    /// <summary>As major * 10000 + minor * 100 + patch.</summary>
    public static int LibraryVersion => Api.shoal_version();

    public static Features Features => Api.shoal_features();

    public bool IsDisposed => disposed;

    public PeerStatus PeerStatus {
      get {
        var status = new shoal_peer_status { size = (uint)sizeof(shoal_peer_status) };
        Api.shoal_read_peer_status(handle, &status);
        return new PeerStatus(&status);
      }
    }

    internal EngineHandle Handle => handle;
    internal Exchanges Exchanges { get; }
    internal IHostFiles Files => options.Files;

    /// <summary>Checks the options, and touches no file. Disposing of the engine closes the game.</summary>
    public Game OpenGame(GameOptions options) {
      if (options == null) throw new ArgumentNullException(nameof(options));
      lock (Gate) {
        RequireAlive();
        bool signs = options.Sign != null || options.FetchHeaders != null;
        IntPtr signer = signs ? Keep(new Signer(this, options)) : IntPtr.Zero;
        using (var arena = new Arena()) {
          shoal_game_options native = options.ToNative(arena, signer);
          shoal_error error;
          IntPtr opened;
          Values.Check(Api.shoal_game_open(handle, &native, out opened, &error), &error);
          var game = new Game(this, new GameHandle(handle, opened));
          games.Add(game.Id, game);
          return game;
        }
      }
    }

    /// <summary>Replaces all limits, within 100 ms. Null lifts them.</summary>
    public void SetLimits(Limits limits) {
      shoal_limits native = (limits ?? new Limits()).ToNative();
      shoal_error error;
      Values.Check(Api.shoal_set_limits(handle, &native, &error), &error);
    }

    /// <summary>
    /// On a metered link only required groups download, big jobs await consent, and nothing is uploaded.
    /// </summary>
    public void SetMetered(bool metered) => Api.shoal_set_metered(handle, Values.Flag(metered));

    /// <summary>
    /// Tells a tracker's URL how jobs go from now on, naming no player or device; null stops that. Call it again
    /// when the kind of network, such as "wifi", changes. Leaving a tracker blocks for up to 300 ms.
    /// </summary>
    public void SetHealthReports(string tracker, string platform = null, string network = null) {
      using (var arena = new Arena()) {
        var native = new shoal_health_options {
          size = (uint)sizeof(shoal_health_options),
          tracker = arena.Text(tracker),
          platform = arena.Text(platform),
          network = arena.Text(network),
        };
        shoal_error error;
        Values.Check(Api.shoal_set_health_reports(handle, tracker == null ? null : &native, &error), &error);
      }
    }

    /// <summary>
    /// For when the app goes to the background, where being ended is no crash. Blocks until no job runs.
    /// </summary>
    public void Suspend() => Api.shoal_suspend(handle);

    public void Resume() => Api.shoal_resume(handle);

    /// <summary>
    /// Cancels all jobs, closes all games, and blocks until the engine's threads have ended. Whatever the pump
    /// calls may call it; Sign, IHostFiles and MakeThread may not.
    /// </summary>
    public void Dispose() {
      // A second caller waits too, since it may be about to unload this code.
      lock (closing) {
        if (disposed) return;
        Game[] open;
        lock (Gate) {
          disposed = true;
          open = games.Values.ToArray();
        }
        Suspend(); // so that no job starts because another has ended
        foreach (Game game in open) game.Dispose();
        Job[] left;
        lock (Gate) left = jobs.Values.ToArray();
        foreach (Job job in left) Finish(job);
        handle.Destroy();
        kept.ForEach(Values.Forget);
        AppDomain.CurrentDomain.DomainUnload -= OnDomainEnd;
        AppDomain.CurrentDomain.ProcessExit -= OnDomainEnd;
      }
      Wake();
      Exchanges.CancelAll();
    }

    internal Thread MakeThread(ThreadStart run) => options.MakeThread(run);

    // Needs the Gate. A handle stays open while another thread's call uses it, and Dispose would wait for ever
    // for a job that began then.
    internal void RequireAlive() {
      if (disposed) throw new ObjectDisposedException(nameof(Engine));
    }

    // Needs the Gate.
    internal Job<T> Watch<T>(Game game, IntPtr started, Func<JobHandle, T> read,
                             IProgress<JobProgress> listener, CancellationToken cancellation) {
      var job = new Job<T>(game, new JobHandle(handle, started), read, listener, cancellation);
      jobs.Add(job.Id, job);
      job.CancelWith(cancellation);
      Wake();
      return job;
    }

    internal void Forget(Game game) {
      lock (Gate) games.Remove(game.Id);
    }

    EngineHandle Create() {
      using (var arena = new Arena()) {
        shoal_engine_options native = options.ToNative(arena, Keep(this));
        shoal_error error;
        IntPtr made;
        Values.Check(Api.shoal_engine_create(&native, out made, &error), &error);
        return new EngineHandle(made);
      }
    }

    IntPtr Keep(object target) {
      kept.Add(Values.Keep(target));
      return kept[kept.Count - 1];
    }

    // The library's threads would otherwise call back into code that is gone.
    void OnDomainEnd(object sender, EventArgs arguments) => Dispose();
  }
}
