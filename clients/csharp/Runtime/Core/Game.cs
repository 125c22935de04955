using System;
using System.Threading;
using Shoal.Native;
using static Shoal.Native.Values;

namespace Shoal {
  using Cancel = CancellationToken;
  using Listener = IProgress<JobProgress>;

  /// <summary>
  /// A folder, and where its releases come from. Any thread may call it. A bad argument throws
  /// <see cref="ShoalException"/> at once; all else is told by the job. Jobs that take JobOptions run one at
  /// a time, in the order of the engine's queue.
  /// </summary>
  public sealed unsafe class Game : IDisposable {
    delegate ErrorCode Starter(Arena arena, out IntPtr job, shoal_error* error);
    delegate ErrorCode QueueStarter(GameHandle game, shoal_job_options* options, out IntPtr job,
                                    shoal_error* error);

    readonly GameHandle handle;

    internal Game(Engine engine, GameHandle handle) {
      Engine = engine;
      this.handle = handle;
      Id = Api.shoal_game_id(handle);
    }

    public Engine Engine { get; }

    /// <summary>Names it in the log. Never 0, and never repeated by an engine.</summary>
    public long Id { get; }

    /// <summary>Raised by the pump, after the engine's own event.</summary>
    public event Action<Notice> Notified;

    /// <summary>Lets later jobs open a sealed release that its channel has not unlocked.</summary>
    public void AddReleaseKey(string key) {
      shoal_error error;
      using (var arena = new Arena()) Check(Api.shoal_add_release_key(handle, arena.Text(key), &error), &error);
    }

    /// <summary>
    /// Installs the channel's newest release, or moves to it unless pinned. While this game is being played,
    /// a new release is only staged.
    /// </summary>
    public Job<Report> UpdateAsync(JobOptions options = default(JobOptions), Listener progress = null,
                                   Cancel cancellation = default(Cancel)) =>
        Queue(Api.shoal_update, ReadReport, options, progress, cancellation);

    /// <summary>Asks the channel, and downloads no content. Before a first install, use a dry run.</summary>
    public Job<Status> CheckAsync(Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) => Api.shoal_check(handle, out job, error),
              ReadStatus, null, cancellation);

    /// <summary>Uses no network.</summary>
    public Job<Status> ReadStatusAsync(Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) =>
                  Api.shoal_read_status(handle, out job, error),
              ReadStatus, null, cancellation);

    /// <summary>Hashes every file, with no network. Damage is a result, not an exception.</summary>
    public Job<Damage> VerifyAsync(JobOptions options = default(JobOptions), Listener progress = null,
                                   Cancel cancellation = default(Cancel)) =>
        Queue(Api.shoal_verify, ReadDamage, options, progress, cancellation);

    /// <summary>Hashes every file and restores what differs.</summary>
    public Job<Report> RepairAsync(JobOptions options = default(JobOptions), Listener progress = null,
                                   Cancel cancellation = default(Cancel)) =>
        Queue(Api.shoal_repair, ReadReport, options, progress, cancellation);

    /// <summary>Goes back to the previous release, with no network, and pins it.</summary>
    public Job<Report> RollbackAsync(JobOptions options = default(JobOptions), Listener progress = null,
                                     Cancel cancellation = default(Cancel)) =>
        Queue(Api.shoal_rollback, ReadReport, options, progress, cancellation);

    /// <summary>Installs or moves to a version, and stays there until UnpinAsync.</summary>
    public Job<Report> PinAsync(string version, JobOptions options = default(JobOptions),
                                Listener progress = null, Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) => {
          shoal_job_options native = options.ToNative();
          return Api.shoal_pin(handle, arena.Text(version), &native, out job, error);
        }, ReadReport, progress, cancellation);

    /// <summary>Lets updates follow the channel again. Changed tells if there was a pin.</summary>
    public Job<Report> UnpinAsync(JobOptions options = default(JobOptions),
                                  Cancel cancellation = default(Cancel)) =>
        Queue(Api.shoal_unpin, ReadReport, options, null, cancellation);

    /// <summary>By name or tag, such as "hd,lang=fr"; either may be null. It works during play.</summary>
    public Job<Report> ChangeGroupsAsync(string add, string drop, JobOptions options = default(JobOptions),
                                         Listener progress = null, Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) => {
          shoal_job_options native = options.ToNative();
          return Api.shoal_change_groups(handle, arena.Text(add), arena.Text(drop), &native, out job, error);
        }, ReadReport, progress, cancellation);

    /// <summary>Removes what Shoal wrote. Saves, mods and changed files stay.</summary>
    public Job<Report> UninstallAsync(JobOptions options = default(JobOptions), Listener progress = null,
                                      Cancel cancellation = default(Cancel)) =>
        Queue(Api.shoal_uninstall, ReadReport, options, progress, cancellation);

    /// <summary>
    /// Checks the installed release against the trust and host versions, with no network, and holds it.
    /// Starts that crashed count as failures, so it may fall back at once.
    /// </summary>
    public Job<Reload> PlayAsync(PlayOptions options = default(PlayOptions), Listener progress = null,
                                 Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) => {
          shoal_play_options native = options.ToNative();
          return Api.shoal_play(handle, &native, out job, error);
        }, ReadReload, progress, cancellation);

    /// <summary>
    /// Maps a path of the release to a checked local file, which holds until the release changes. The job has
    /// already ended unless the file must be hashed, repaired or downloaded, which goes ahead of the queue.
    /// </summary>
    public Job<LocalFile> ResolveAsync(string path, Listener progress = null,
                                       Cancel cancellation = default(Cancel)) {
      shoal_file file;
      shoal_error error;
      IntPtr job;
      lock (Engine.Gate) {
        Engine.RequireAlive();
        using (var arena = new Arena()) {
          ErrorCode code = Api.shoal_resolve(handle, arena.Text(path), &file, out job, &error);
          if (code == ErrorCode.Pending) return Engine.Watch(this, job, ReadFile, progress, cancellation);
          Check(code, &error);
        }
      }
      return Job<LocalFile>.Ready(this, new LocalFile(&file));
    }

    /// <summary>Says that the release works, so later ones fall back to it. Blocks for one write.</summary>
    public void Confirm() {
      shoal_error error;
      Check(Api.shoal_confirm(handle, &error), &error);
    }

    /// <summary>
    /// Counts a failure before it returns, and repairs the path, or with null all files. The third on an
    /// unconfirmed release goes back to the last confirmed one, with no network.
    /// </summary>
    public Job<Reload> ReportFailureAsync(string path, Listener progress = null,
                                          Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) =>
                  Api.shoal_report_failure(handle, arena.Text(path), out job, error),
              ReadReload, progress, cancellation);

    /// <summary>Switches the running game to the staged release, if there is one, with no network.</summary>
    public Job<Reload> CommitStagedAsync(Listener progress = null, Cancel cancellation = default(Cancel)) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) =>
                  Api.shoal_commit_staged(handle, out job, error),
              ReadReload, progress, cancellation);

    /// <summary>Ends the lease, and the start as one that did not crash. Blocks for a moment.</summary>
    public void StopPlaying() => Api.shoal_stop_playing(handle);

    /// <summary>Serves peers for this long, or for <see cref="Timeout.InfiniteTimeSpan"/>; 0 stops.</summary>
    public void Seed(TimeSpan duration) {
      shoal_error error;
      uint seconds = Time(duration, TimeSpan.TicksPerSecond, nameof(duration));
      Check(Api.shoal_seed(handle, seconds, &error), &error);
    }

    /// <summary>Cancels its jobs, blocks until they have ended, and stops playing.</summary>
    public void Dispose() {
      handle.Dispose();
      Engine.Forget(this);
    }

    internal void Notify(Notice notice) => Notified?.Invoke(notice);

    static Report ReadReport(JobHandle job) => new Report(Api.shoal_job_report(job));
    static Status ReadStatus(JobHandle job) => new Status(Api.shoal_job_status(job));
    static Reload ReadReload(JobHandle job) => new Reload(Api.shoal_job_reload(job));
    static Damage ReadDamage(JobHandle job) => new Damage(Api.shoal_job_damage(job));
    static LocalFile ReadFile(JobHandle job) => new LocalFile(Api.shoal_job_file(job));

    Job<T> Queue<T>(QueueStarter start, Func<JobHandle, T> read, JobOptions options, Listener progress,
                    Cancel cancellation) =>
        Start((Arena arena, out IntPtr job, shoal_error* error) => {
          shoal_job_options native = options.ToNative();
          return start(handle, &native, out job, error);
        }, read, progress, cancellation);

    Job<T> Start<T>(Starter start, Func<JobHandle, T> read, Listener progress, Cancel cancellation) {
      // A quick job could finish before the cancel reached it.
      if (cancellation.IsCancellationRequested) return Job<T>.Cancelled(this, cancellation);
      shoal_error error;
      IntPtr job;
      lock (Engine.Gate) {
        Engine.RequireAlive();
        using (var arena = new Arena()) Check(start(arena, out job, &error), &error);
        return Engine.Watch(this, job, read, progress, cancellation);
      }
    }
  }
}
